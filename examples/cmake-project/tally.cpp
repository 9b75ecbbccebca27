// Counts even and odd numbers on the GPU, in a class that points into itself, as small vectors and strings do.
// Stock clang moves the partial results between threads as bytes, and so gets the counts wrong.
#include <cstdio>

class Tally {
public:
  Tally() = default;
  Tally(const Tally &other) { merge(other); }
  Tally &operator=(const Tally &) = delete;

  void count(long value) { bins[value % 2]++; }
  void merge(const Tally &other) {
    bins[0] += other.even();
    bins[1] += other.odd();
  }
  long even() const { return bins[0]; }
  long odd() const { return bins[1]; }

private:
  long storage[2] = {};
  long *bins = storage;
};
#pragma omp declare reduction(merge:Tally : omp_out.merge(omp_in))

int main() {
  const long n = 1001;
  long even = 0, odd = 0;
#pragma omp target map(from : even, odd)
  {
    Tally tally;
#pragma omp parallel for reduction(merge : tally)
    for (long i = 0; i < n; i++)
      tally.count(i);
    even = tally.even();
    odd = tally.odd();
  }
  const bool right = even == (n + 1) / 2 && odd == n / 2;
  std::printf("%s: %ld even and %ld odd numbers below %ld\n", right ? "RIGHT" : "WRONG", even, odd, n);
  return !right;
}
