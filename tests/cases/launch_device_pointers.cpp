// `use_device_ptr` and `use_device_addr` give the same addresses when the plugin looks them up.
#include "parts/check.h"
#include <omp.h>

void add(int *cells, int n, int more) {
#pragma omp target teams distribute parallel for is_device_ptr(cells)
  for (int i = 0; i < n; i++)
    cells[i] += more;
}

struct Addresses {
  int *first, *second;
};

Addresses ask(int *first, int *second, int device = omp_get_default_device()) {
  Addresses found;
#pragma omp target data use_device_ptr(first, second) device(device)
  found = {first, second};
  return found;
}

// The plugin leaves a region that calls this.
[[gnu::weak]] void unknown() {}

void checkAgainstLibrary(int *first, int *second) {
  const Addresses found = ask(first, second);
#pragma omp target data use_device_ptr(first, second)
  {
    unknown();
    CHECK(found.first == first, true), CHECK(found.second == second, true);
  }
}

void release(int *cells) {
#pragma omp target exit data map(release : cells[0 : 32])
}

int main() {
  int cells[32] = {}, part[32] = {}, absent[4], *const host = cells, *start = cells, *inner = cells + 20, *base = part;
#pragma omp target enter data map(to : cells, base[8 : 8])
  int *const others[] = {inner, part, part + 8, part + 15, part + 16, absent, nullptr};
  for (int *other : others)
    checkAgainstLibrary(cells, other), checkAgainstLibrary(other, cells);
  CHECK(ask(cells, inner, omp_get_initial_device()).second == inner, true);

  for (int round = 0; round < 3; round++) {
#pragma omp target data use_device_ptr(start, inner)
    {
      add(start, 32, 1), add(inner, 2, 10);
#pragma omp target teams distribute parallel for map(host[0 : 32])
      for (int i = 0; i < 32; i++)
        host[i] += 100;
    }
#pragma omp target data use_device_addr(cells)
    add(cells, 1, 1000);
  }
  CHECK(cells[0], 0);
  // The regions have left the count of references as it was.
#pragma omp target exit data map(from : cells)
  CHECK(cells[0], 3303), CHECK(cells[21], 333), CHECK(cells[22], 303);

  // This region holds the last reference.
#pragma omp target enter data map(to : cells)
#pragma omp target data use_device_ptr(start)
  {
    release(host);
    add(start, 32, 1);
#pragma omp target update from(host[0 : 32])
  }
  CHECK(cells[22], 304), CHECK(omp_target_is_present(cells, omp_get_default_device()), false);
  return verdict();
}
