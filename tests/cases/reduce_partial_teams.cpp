// Parallel regions that use fewer threads than the block has, whole warps or not.
#include "parts/check.h"
#include "parts/tracked.h"
#include <initializer_list>
#include <omp.h>

using T = Tracked<>;
#pragma omp declare reduction(+ : T : omp_out.add(omp_in))

int main() {
  for (int threads : {1, 2, 31, 32, 33, 64, 65, 100}) {
    T t;
    long s = 0;
#pragma omp target teams reduction(+ : t, s) num_teams(3) thread_limit(128)
    {
#pragma omp parallel for reduction(+ : s) num_threads(threads)
      for (int i = 0; i < 1000; i++)
        s += i;
#pragma omp parallel for reduction(+ : t) num_threads(threads)
      for (int i = 0; i < 1000; i++)
        t.value[0]++;
    }
    CHECK(s, 3 * 499500);
    CHECK(t.value[0], 3000);

    long rows = 0;
#pragma omp target teams distribute reduction(+ : rows) num_teams(3) thread_limit(128)
    for (int row = 0; row < 6; row++) {
      long a = 0, b = 0;
#pragma omp parallel for reduction(+ : a) num_threads(threads)
      for (int i = 0; i < 1000; i++)
        a++;
#pragma omp parallel for reduction(+ : b)
      for (int i = 0; i < 1000; i++)
        b++;
      rows += a + b;
    }
    CHECK(rows, 12000);
  }
  // A constant limit below the warp that a generic kernel sets aside for its main thread.
  T few;
#pragma omp target teams distribute reduction(+ : few) num_teams(2) thread_limit(7)
  for (int row = 0; row < 3; row++) {
    // Large enough to overflow the main thread's shared stack in a block of one warp.
    int counts[100] = {};
#pragma omp parallel for reduction(+ : few, counts)
    for (int i = 0; i < 20; i++)
      few.value[0] += 1 + (omp_get_num_threads() > 7), counts[5 * i + row]++;
    for (int count : counts)
      few.value[0] += count;
  }
  CHECK(few.value[0], 120);
  CHECK(trackedProblems(), 0);
  return verdict();
}
