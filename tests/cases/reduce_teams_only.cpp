// A teams reduction whose private copy is shared by the team's threads, which update it directly.
#include "parts/check.h"
#include "parts/tracked.h"
#include <omp.h>

using T = Tracked<>;
#pragma omp declare reduction(+ : T : omp_out.add(omp_in))

int main() {
  long count = 0, bins[4] = {};
#pragma omp target teams reduction(+ : count, bins) num_teams(4)
#pragma omp distribute parallel for
  for (int i = 0; i < 1000; i++) {
#pragma omp atomic
    count++;
#pragma omp atomic
    bins[i % 4]++;
  }
  CHECK(count, 1000);
  CHECK(bins[3], 250);

  // The inner reduction makes this a fused loop, and the counter beside it is still the team's.
  long sum = 0;
#pragma omp target teams reduction(+ : count, sum) num_teams(4)
#pragma omp distribute parallel for reduction(+ : sum)
  for (int i = 0; i < 1000; i++) {
#pragma omp atomic
    count++;
    sum += 2;
  }
  CHECK(count, 2000);
  CHECK(sum, 2000);

  T t;
#pragma omp target teams reduction(+ : t) num_teams(4) thread_limit(64)
#pragma omp parallel
  if (omp_get_thread_num() == omp_get_num_threads() - 1)
    t.value[0] += 5;
  CHECK(t.value[0], 20);
  CHECK(trackedProblems(), 0);
  return verdict();
}
