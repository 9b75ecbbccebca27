// Each launch asks for nearly all shared memory, and only a function in another file ever touches it.
// warpfold-check: source parts/dynamic_share.cpp
#include "parts/check.h"
#include "parts/tracked.h"

#define FULL num_teams(2) thread_limit(40) ompx_dyn_cgroup_mem(46000)

#pragma omp declare target
int throughSharedMemory(int value);
#pragma omp end declare target

using T = Tracked<6>;
#pragma omp declare reduction(+ : T : omp_out.add(omp_in))

struct Wide {
  long value[60];
};
#pragma omp declare reduction(+ : Wide : omp_out.value[59] += omp_in.value[59])

int main() {
  int bins[1000] = {};
  long wideBins[300] = {};
  T object;
  Wide wide = {};
#pragma omp target teams distribute parallel for reduction(+ : bins, wideBins, object) FULL
  for (int i = 0; i < 3000; i++)
    bins[i % 1000]++, wideBins[i % 300] += 1l << 31, object.value[5]++;
  CHECK(bins[999], 3);
  CHECK(wideBins[0], 10l << 31);
  CHECK(object.value[5], 3000);
  CHECK(trackedProblems(), 0);

  int last[1000];
#pragma omp target teams distribute parallel for reduction(+ : wide) lastprivate(last) map(from : last) FULL
  for (int i = 0; i < 500; i++)
    wide.value[59]++, last[999] = i;
  CHECK(wide.value[59], 500);
  CHECK(last[999], 499);

  struct {
    int weight[900];
  } table;
  for (int i = 0; i < 900; i++)
    table.weight[i] = i;
  long rows[3];
#pragma omp target teams distribute firstprivate(table) map(from : rows) FULL
  for (int row = 0; row < 3; row++) {
    long sum = row;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < 900; i++)
      sum += table.weight[i];
    rows[row] = sum;
  }
  CHECK(rows[2], 2 + 899 * 450);

#pragma omp target teams distribute parallel for reduction(+ : bins) FULL
  for (int i = 0; i < 3000; i++)
    bins[i % 1000] += throughSharedMemory(2);
  CHECK(bins[0], 9);
  CHECK(bins[39], 9);
  return verdict();
}
