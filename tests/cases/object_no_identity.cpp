// When every thread assigns its private copy, the result must not depend on the copy's first value.
// OpenMP does not require that value to be an identity.
// warpfold-check: flags -Wno-openmp-mapping
#include <cstdio>
#include <omp.h>
struct Low {
  int value;
  ~Low() { value = 0; }
};
#pragma omp declare reduction(low:Low : omp_out.value = omp_in.value < omp_out.value ? omp_in.value : omp_out.value)
int main() {
  Low least{1000};
#pragma omp target parallel num_threads(32) reduction(low : least) map(least)
  least.value = 100 + omp_get_thread_num();
  std::printf("%s got %d, want 100\n", least.value == 100 ? "PASS" : "FAIL", least.value);
  return least.value != 100;
}
