// Target tasks take part in the host's task reduction, with several items and from several threads at once.
#include "parts/check.h"

int main() {
  long bins[4] = {}, sum = 0;
#pragma omp parallel num_threads(4)
#pragma omp single
#pragma omp taskgroup task_reduction(+ : bins[1 : 2], sum)
  for (int i = 0; i < 64; i++) {
#pragma omp target in_reduction(+ : bins[1 : 2], sum) nowait
    bins[1] += i, bins[2]++, sum += i;
#pragma omp task in_reduction(+ : sum)
    sum += 1000;
  }
  CHECK(bins[1], 2016), CHECK(bins[2], 64), CHECK(sum, 66016);

  sum = 0;
#pragma omp parallel num_threads(4) reduction(task, + : sum)
#pragma omp single
  for (int i = 0; i < 64; i++)
#pragma omp target in_reduction(+ : sum) if (i % 2) nowait
    sum += i;
  CHECK(sum, 2016);
  return verdict();
}
