// Static plus dynamic shared memory may not pass 48 KiB without an opt-in, which libomptarget 19 never makes.
// The same happens with LIBOMPTARGET_SHARED_MEMORY_SIZE=20000 in place of the clause.
#include <cstdio>
#include <omp.h>
int main() {
  const int n = 256;
  static int hist[8192];
#pragma omp target teams distribute parallel for reduction(+ : hist[0 : 8192]) num_teams(1) thread_limit(4)            \
    ompx_dyn_cgroup_mem(20000)
  for (int i = 0; i < n; i++)
    hist[2 * i] += 1;
  int wrong = 0;
  for (int i = 0; i < 8192; i++)
    wrong += hist[i] != (i % 2 == 0 && i < 2 * n);
  printf("%s %d bins wrong\n", wrong ? "FAIL" : "PASS", wrong);
  return wrong != 0;
}
