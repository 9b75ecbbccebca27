// Wrong, but only standard error shows it.
#include <cstdio>
#include <omp.h>
int main() {
  int result = 0;
#pragma omp target map(result)
  result = omp_is_initial_device();
  std::fprintf(stderr, "result %d\n", result);
}
