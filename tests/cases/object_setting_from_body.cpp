// A setting that the region stores in its private copy, and that the combiner only reads, must survive the reduction.
// Valid: the initial value is the identity of the sum, and every copy that OpenMP defines has its modulus set.
// warpfold-check: flags -Wno-openmp-mapping
#include <cstdio>
#include <omp.h>
struct Residue {
  long value = 0, modulus = 1;
  ~Residue() { modulus = 0; }
};
#pragma omp declare reduction(+ : Residue : omp_out.value = (omp_out.value + omp_in.value) % omp_in.modulus)
int main() {
  Residue sum;
  int threads = 0;
#pragma omp target parallel num_threads(32) reduction(+ : sum) map(sum, threads)
  {
    sum.modulus = 1009;
    sum.value += 100;
    if (omp_get_thread_num() == 0)
      threads = omp_get_num_threads();
  }
  const long want = threads * 100 % 1009;
  std::printf("%s got %ld, want %ld\n", sum.value == want ? "PASS" : "FAIL", sum.value, want);
  return sum.value != want;
}
