// A region keeps its team after an earlier one had a task, a nested region or a control variable of its own.
#include "parts/check.h"
#include <omp.h>

enum Cause { Task, Nested, Control };

template <Cause cause> void run() {
  const int n = 500;
  long sum = 0, visits[n] = {};
  // Each team starts its region once for each chunk.
#pragma omp target teams distribute parallel for reduction(+ : sum) map(visits) num_teams(2) thread_limit(32)          \
    dist_schedule(static, 50)
  for (int i = 0; i < n; i++) {
    if constexpr (cause == Task) {
#pragma omp task shared(visits)
      visits[i]++;
#pragma omp taskwait
    } else if constexpr (cause == Nested) {
#pragma omp parallel num_threads(1)
      visits[i] += omp_get_level() - 1;
    } else {
      omp_set_num_threads(3);
      visits[i]++;
    }
    sum += i;
  }
  CHECK(sum, n * (n - 1) / 2);
  for (long count : visits)
    CHECK(count, 1);
}

int main() {
  run<Task>();
  run<Nested>();
  run<Control>();

  long sum = 0, members = 0;
#pragma omp target map(sum, members) thread_limit(64)
  {
#pragma omp task shared(sum)
    sum = 5;
#pragma omp taskwait
#pragma omp parallel reduction(+ : members) num_threads(32)
    members++;
  }
  CHECK(sum, 5);
  CHECK(members, 32);
  return verdict();
}
