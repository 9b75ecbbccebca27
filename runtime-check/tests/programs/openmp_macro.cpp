// Right. It prints a line only if _OPENMP is defined.
#include <cstdio>
int main() {
  int one = 0;
#pragma omp target map(one)
  one = 1;
#ifdef _OPENMP
  std::puts("built with OpenMP");
#endif
  std::printf("%d\n", one);
}
