// Right. It calls into libomptarget, which the reference must have started.
#include <cstdio>
#include <omp.h>
int main() {
  std::fprintf(stderr, "%d devices\n", omp_get_num_devices());
  int sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < 100; ++i)
    sum += i;
  std::printf("%d\n", sum);
}
