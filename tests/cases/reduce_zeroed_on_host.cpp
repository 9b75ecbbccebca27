// docs/reductions.md promises a zeroed private copy. The same binary must then agree when the region runs on the host.
// warpfold-check: env OMP_TARGET_OFFLOAD=disabled
#include <cstdio>
struct Pair {
  long a, b;
};
#pragma omp declare reduction(add:Pair : omp_out.a += omp_in.a, omp_out.b += omp_in.b)
int main() {
  Pair p{0, 0};
#pragma omp target teams distribute parallel for reduction(add : p)
  for (int i = 0; i < 1000; i++)
    p.a += i, p.b += 1;
  const bool ok = p.a == 499500 && p.b == 1000;
  printf("%s %ld %ld\n", ok ? "PASS" : "FAIL", p.a, p.b);
  return !ok;
}
