// A region that falls back to the host runs every iteration of `schedule(static, 1)`, in a team of one thread too.
#include "parts/check.h"
#include <initializer_list>

int main(int one, char **) {
  const int n = 33 * one;
  for (int threads = 1; threads <= 3; threads++)
    for (const bool offloads : {false, true}) {
      long plain = 0, vector = 0, own = 0;
#pragma omp target teams distribute parallel for schedule(static, 1) reduction(+ : plain)                              \
    num_threads(threads) if (target : offloads)
      for (int i = 0; i < n; i++)
        plain += i;
#pragma omp target teams distribute parallel for simd schedule(static, 1) reduction(+ : vector)                        \
    num_teams(2) if (target : offloads) if (parallel : threads > 1)
      for (long i = 0; i < n; i++)
        vector += i;
    // This loop heeds the end of its chunk, and must keep its stride.
#pragma omp target parallel for schedule(static, 1) reduction(+ : own) map(own)                                        \
    num_threads(threads) if (target : offloads)
      for (int i = 0; i < n; i++)
        own += i;
      CHECK(plain, 528), CHECK(vector, 528), CHECK(own, 528);
    }
  return verdict();
}
