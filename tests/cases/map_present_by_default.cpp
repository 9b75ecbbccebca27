// Under `defaultmap(present)` a kernel uses the device's copy of a scalar.
#include "parts/check.h"

static void scale(double &factor, int *cells) {
  int length = 4;
#pragma omp target data map(to : factor, length) map(cells[0 : 4])
  {
    factor = length = 0;
#pragma omp target teams distribute parallel for defaultmap(present : scalar) nowait
    for (int i = 0; i < 4; i++)
      cells[i] *= factor * length;
#pragma omp taskwait
  }
}

int main() {
  int count = 1, cells[4] = {1, 2, 3, 4}, *pointer = nullptr;
#pragma omp target data map(count, cells) map(to : pointer)
  {
#pragma omp target defaultmap(present)
    count++, pointer = cells + 1;
#pragma omp target defaultmap(present)
    *pointer += count;
    CHECK(count, 1);
  }
  CHECK(count, 2), CHECK(cells[1], 4);
  double factor = 2;
  scale(factor, cells), CHECK(cells[3], 32);
  return verdict();
}
