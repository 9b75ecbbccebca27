// A cancellable loop with a large object stands in a sequential loop that runs no round.
#include "parts/check.h"
struct Big {
  long bins[4000];
  long *at = bins;
  Big() { bins[0] = 0; }
};
#pragma omp declare reduction(+ : Big : omp_out.at[0] += omp_in.at[0])
int main(int argc, char **) {
  const int rounds = argc - 1;
  Big total;
  for (int launch = 0; launch < 70; launch++) {
#pragma omp target parallel map(total) num_threads(32)
    for (int round = 0; round < rounds; round++) {
#pragma omp for reduction(+ : total)
      for (int i = 0; i < 1000; i++) {
        total.bins[0] += 1;
#pragma omp cancel for if (argc > 5)
      }
    }
  }
  CHECK(total.bins[0], 0);
  return verdict();
}
