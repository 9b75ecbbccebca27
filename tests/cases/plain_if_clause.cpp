// An `if` clause with no name holds for the whole construct, on the device and on the host. A named one holds for its
// part.
#include "parts/check.h"
#include <initializer_list>
#include <omp.h>

int main() {
  for (const int wanted : {0, 1}) {
    long sum = 0;
    int calls = 0, onHost = -1, threads = -1, marks[3000] = {};
#pragma omp target teams distribute parallel for simd collapse(2) if (calls++ < wanted) reduction(+ : sum)
    for (int i = 0; i < 100; i++)
      for (int k = 0; k < 30 * (1 + wanted) / 2; k++)
        sum += ++marks[30 * i + k];
    CHECK(sum, wanted ? 3000 : 1500), CHECK(calls, 1), CHECK(marks[2999], wanted);

#pragma omp target parallel num_threads(8) if (wanted) map(onHost, threads)
#pragma omp masked
    onHost = omp_is_initial_device(), threads = omp_get_num_threads();
    CHECK(onHost, !wanted), CHECK(threads, wanted ? 8 : 1);

#pragma omp target teams distribute parallel for if (parallel : wanted) map(onHost, threads)
    for (int i = 0; i < 100000; i++)
      if (i == 99999)
        onHost = omp_is_initial_device(), threads = omp_get_num_threads();
    CHECK(onHost, 0), CHECK(threads > 1, wanted);
  }
  return verdict();
}
