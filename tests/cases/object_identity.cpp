// The combiner must only ever see objects that a constructor made, and each must be destroyed once.
#include <cstdio>

#pragma omp declare target
long live = 0, forged = 0;
#pragma omp end declare target

struct Sum {
  long value = 0;
  const Sum *self = this;
  Sum() { born(); }
  Sum(const Sum &o) : value(o.value) { born(); }
  Sum &operator=(const Sum &o) {
    value = o.value;
    return *this;
  }
  ~Sum() {
#pragma omp atomic
    live -= 1;
  }
  void born() {
#pragma omp atomic
    live += 1;
  }
  void add(const Sum &o) {
    if (o.self != &o) {
#pragma omp atomic
      forged += 1;
    }
    value += o.value;
  }
};
#pragma omp declare reduction(add:Sum : omp_out.add(omp_in)) initializer(omp_priv = Sum())

int main() {
  const long n = 100000;
  Sum total;
  long before, leaked, copies;
#pragma omp target map(from : before)
  before = live;
#pragma omp target teams distribute parallel for reduction(add : total)
  for (long i = 0; i < n; i++)
    total.value += i;
#pragma omp target map(from : leaked, copies)
  {
    leaked = live - before;
    copies = forged;
  }
  const bool ok = total.value == n * (n - 1) / 2 && leaked == 0 && copies == 0;
  std::printf("%s sum %ld, %ld still alive, %ld byte copies combined\n", ok ? "PASS" : "FAIL", total.value, leaked,
              copies);
  return !ok;
}
