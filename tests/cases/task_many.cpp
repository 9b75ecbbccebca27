// Task reductions from every thread of a full GPU, and in many teams, do not exhaust the device's heap.
// warpfold-check: needs-gpu "only many resident blocks fill the heap"
// warpfold-check: source parts/task_helper.cpp
#include "parts/check.h"

#pragma omp declare target
long inOtherFile(long value);
#pragma omp end declare target

int main() {
  const long n = 1 << 20;
  long sum = 0, count = 0;
#pragma omp target teams distribute parallel for reduction(task, + : sum) map(count)
  for (long i = 0; i < n; i++)
#pragma omp task in_reduction(+ : sum) shared(count)
  {
    sum += i;
#pragma omp atomic
    count++;
  }
  CHECK(sum, n * (n - 1) / 2);
  CHECK(count, n);

  sum = 0;
  for (int launch = 0; launch < 4; launch++)
#pragma omp target teams distribute parallel for reduction(task, + : sum) num_teams(2500) thread_limit(128)
    for (long i = 0; i < 2500 * 128; i += 16)
#pragma omp task in_reduction(+ : sum)
      sum += inOtherFile(1);
  CHECK(sum, 4 * 2500 * 8);

  sum = 0;
#pragma omp target teams distribute reduction(+ : sum) num_teams(10000)
  for (int team = 0; team < 10000; team++)
#pragma omp taskloop reduction(+ : sum)
    for (int i = 0; i < 3; i++)
      sum += inOtherFile(i);
  CHECK(sum, 30000);
  return verdict();
}
