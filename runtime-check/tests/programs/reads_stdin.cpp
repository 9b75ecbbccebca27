// Wrong for any n above 0, which it reads from standard input.
#include <cstdio>
#include <omp.h>
int main() {
  int n = 0;
  if (std::scanf("%d", &n) != 1)
    n = 0;
  long sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++)
    sum += omp_is_initial_device() ? 1 : 2;
  std::printf("n %d sum %ld\n", n, sum);
}
