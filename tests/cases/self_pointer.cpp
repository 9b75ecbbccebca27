// A reduction type with a small-buffer pointer into itself: a byte copy of it dangles.
#include <cstdio>

struct Pair {
  long storage[2];
  long *at;
  Pair() : storage{0, 0}, at(storage) {}
  Pair(const Pair &o) : storage{o.at[0], o.at[1]}, at(storage) {}
  Pair &operator=(const Pair &o) {
    at[0] = o.at[0];
    at[1] = o.at[1];
    return *this;
  }
  ~Pair() { at = nullptr; }
  void add(const Pair &o) {
    at[0] += o.at[0];
    at[1] += o.at[1];
  }
};
#pragma omp declare reduction(add:Pair : omp_out.add(omp_in)) initializer(omp_priv = Pair())

int main() {
  const long n = 100000;
  Pair total;
  // `at` is a host address after mapping, so re-seat it on the device first.
#pragma omp target data map(tofrom : total)
  {
#pragma omp target map(alloc : total)
    total.at = total.storage;
#pragma omp target teams distribute parallel for reduction(add : total)
    for (long i = 0; i < n; i++) {
      total.at[0] += i;
      total.at[1] += 1;
    }
  }
  const bool ok = total.storage[0] == n * (n - 1) / 2 && total.storage[1] == n;
  std::printf("%s got %ld %ld, want %ld %ld\n", ok ? "PASS" : "FAIL", total.storage[0], total.storage[1],
              n * (n - 1) / 2, n);
  return !ok;
}
