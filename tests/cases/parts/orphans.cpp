// Functions that use the OpenMP runtime, for kernels in another file.
#include <omp.h>

#pragma omp begin declare target
void addShare(long *sum, int n) {
#pragma omp for reduction(+ : sum[0]) schedule(dynamic)
  for (int i = 0; i < n; i++)
    sum[0] += i;
}

int placeInTeam() { return 1000 * omp_get_num_threads() + omp_get_thread_num(); }

__attribute__((noinline)) static void put(int *volatile *at, int value) { **at = value; }

int throughLocals(int value) {
  int first, second, *volatile at = &first;
  put(&at, value);
  at = &second;
  put(&at, 2 * value);
  return first + second;
}
#pragma omp end declare target
