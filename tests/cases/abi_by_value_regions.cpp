// A team's threads all reach an object that its first thread has passed by value.
// warpfold-check: source parts/by_value_regions.cpp
// warpfold-check: env LIBOMPTARGET_STACK_SIZE=4096
#include "parts/both.h"
#include "parts/by_value_regions.h"
#include "parts/check.h"

#pragma omp begin declare target
int Counter::count(Tally tally, int n) { COUNT_IN_PARALLEL(1) }
#pragma omp end declare target

int main(int argc, char **) {
  const int n = 99 + argc;
  int totals[3] = {}, counts[3] = {};
#pragma omp target teams distribute map(totals, counts)
  for (int team = 0; team < 3; team++) {
    Counter own;
    void *place[1];
    counts[team] += hidden(&own)->count(Tally(totals + team), n);
    counts[team] += count_elsewhere(Tally(totals + team), n);
    counts[team] += counter_elsewhere(place)->count(Tally(totals + team), n);
  }
  for (int team = 0; team < 3; team++) {
    CHECK(totals[team], 6 * n);
    CHECK(counts[team], 6 * n);
  }
  return verdict();
}
