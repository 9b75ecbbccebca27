// A collapsed loop with no reduction finds its indices by multiplying, and runs each iteration once.
#include "parts/check.h"

#include <vector>

template <class Counter> void fills(Counter depth, Counter height, Counter width) {
  std::vector<long> cells(depth * height * width + 1);
  long *out = cells.data();
#pragma omp target teams distribute parallel for collapse(3) map(out[0 : cells.size()])
  for (Counter k = 0; k < depth; k++)
    for (Counter j = height + 4; j > 4; j--)
      for (Counter i = 1; i < 2 * width; i += 2)
        out[(k * height + j - 5) * width + i / 2] += 1 + k + 1000 * (j - 5) + 1000000 * (i / 2);
  long wrong = cells.back();
  for (Counter at = 0; at < depth * height * width; at++)
    wrong += cells[at] != long(1 + at / width / height + 1000 * (at / width % height) + 1000000 * (at % width));
  CHECK(wrong, 0);
}

int main() {
  fills(7, 13, 61), fills(1, 1, 700), fills(700, 1, 1), fills(3, 0, 5);
  fills<unsigned long>(5, 33, 17);
  return verdict();
}
