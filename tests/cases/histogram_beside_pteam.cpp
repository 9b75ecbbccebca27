// A kernel may have 48 KiB of static shared memory, too little for 20 KiB of its own and a 32 KiB histogram.
#include <cstdio>
#include <omp.h>
#pragma omp begin declare target
int table[5120];
#pragma omp allocate(table) allocator(omp_pteam_mem_alloc)
#pragma omp end declare target
int main() {
  const int n = 4096;
  static int hist[8192];
#pragma omp target teams distribute parallel for reduction(+ : hist[0 : 8192]) num_teams(1) thread_limit(32)
  for (int i = 0; i < n; i++) {
    volatile int *t = table;
    t[i] = 2 * i;
    hist[t[i]] += 1;
  }
  int wrong = 0;
  for (int i = 0; i < 8192; i++)
    wrong += hist[i] != (i % 2 == 0);
  printf("%s %d bins wrong\n", wrong ? "FAIL" : "PASS", wrong);
  return wrong != 0;
}
