// A pointer that no clause names leads to the device's copy, wherever in the mapped data it points.
#include "parts/check.h"
#include <omp.h>

// `end` lies between the section and its base.
static void section_below_its_base() {
  int cells[9] = {0, 1, 2, 3}, *base = cells + 8, *end = cells + 4;
  for (int launch = 0; launch < 5; launch++) {
    int sum;
#pragma omp target map(to : base[-8 : 4]) map(from : sum)
    sum = base[-7] + end[-1];
    CHECK(sum, 4);
  }
}

static void section_of_device_memory() {
  double cells[4] = {1, 2, 3, 4}, *all = cells, sum = 0;
#pragma omp target data map(to : all[0 : 4]) use_device_ptr(all)
#pragma omp target teams distribute parallel for map(to : all[0 : 4]) reduction(+ : sum)
  for (int i = 0; i < 4; i++)
    sum += all[i];
  CHECK(sum, 10);
}

int main() {
  section_below_its_base(), section_of_device_memory();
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
