// A self-pointing class whose default constructor has an argument that is not a constant.
#include <cstdio>
#pragma omp begin declare target
int four() { return 4; }
struct Self {
  long n = 0, *at = &n;
  Self(int = four()) {}
  Self(const Self &other) : n(other.n) {}
};
#pragma omp end declare target
#pragma omp declare reduction(+ : Self : omp_out.n += *omp_in.at)
int main() {
  long got = 0;
#pragma omp target map(from : got)
  {
    Self sum;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < 1000; i++)
      sum.n += i;
    got = sum.n;
  }
  std::printf("%s got %ld, want 499500\n", got == 499500 ? "PASS" : "FAIL", got);
  return got != 499500;
}
