// Every launch asks for dynamic shared memory that the compiler cannot see. What the plugin adds must fit beside it.
// warpfold-check: env LIBOMPTARGET_SHARED_MEMORY_SIZE=46000
#include "parts/check.h"
#include "parts/tracked.h"

using T = Tracked<30>;
#pragma omp declare reduction(+ : T : omp_out.add(omp_in))

int main() {
  int small[512] = {}, large[2048] = {};
  T object;
#pragma omp target teams distribute parallel for reduction(+ : small, large, object) num_teams(2) thread_limit(40)
  for (int i = 0; i < 4096; i++)
    small[i % 512]++, large[i % 2048]++, object.value[29]++;
  CHECK(small[511], 8);
  CHECK(large[2047], 2);
  CHECK(object.value[29], 4096);
  CHECK(trackedProblems(), 0);
  return verdict();
}
