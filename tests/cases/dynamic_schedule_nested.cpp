// A nested loop with a dynamic schedule has one thread, whose place in the loop OpenMPOpt must not take for constant.
#include "parts/check.h"
#include <omp.h>

#pragma omp begin declare target
[[gnu::noinline]] unsigned long scramble(unsigned long x) { return x * x + 1; }
#pragma omp end declare target

static bool none_is(unsigned long sought, unsigned long rows, unsigned long first, unsigned long end) {
  bool none = true;
#pragma omp target map(none)
#pragma omp teams distribute parallel for reduction(&& : none)
  for (unsigned long row = 0; row < rows; row++) {
    [&] {
#pragma omp parallel for reduction(&& : none) schedule(dynamic, 3)
      for (unsigned long k = first; k < end; k++) {
        const unsigned long value = scramble(row * 33 + k - first) + (omp_get_team_num() >= omp_get_num_teams());
        none = none && value != sought;
      }
    }();
  }
  return none;
}

int main(int one, char **) {
  CHECK(none_is(3, 2 * one, 5 * one, 38 * one), true);
  CHECK(none_is(65 * 65 + 1, 2 * one, 5 * one, 38 * one), false);
  return verdict();
}
