// A pointer that no clause names leads to the device's copy, wherever in the mapped data it points.
#include "parts/check.h"
#include <omp.h>

int main() {
  long cells[12] = {}, later[2] = {};
  long *first = cells + 2, *inner = cells + 5, *base = cells, *withIt = later, *none = nullptr;
  for (int round = 1; round <= 2; round++) {
#pragma omp target data map(base[2 : 8])
    {
#pragma omp target map(later)
      first[0]++, inner[-1] += 2, base[9] += 3, withIt[1] += none ? 100 : 4;
      CHECK(cells[2], round - 1);
    }
    CHECK(cells[2], round), CHECK(cells[4], 2 * round), CHECK(cells[9], 3 * round), CHECK(later[1], 4 * round);
  }

  // The kernel must still run on the host with the host's addresses.
#pragma omp target data map(to : cells)
#pragma omp target device(omp_get_initial_device())
  first[0] = 7;
  CHECK(cells[2], 7);
  return verdict();
}
