// min and max start a _BitInt from its own limits, not from those of its storage.
#include "parts/check.h"

int main() {
  _BitInt(24) most = -5, least = 7;
  unsigned _BitInt(9) smallest = 300;
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(32) reduction(max : most)                   \
    reduction(min : least, smallest)
  for (int i = 1; i < 100; i++) {
    most = most > -i ? most : -i;
    least = least < i ? least : i;
    smallest = smallest < 270 + i ? smallest : 270 + i;
  }
  CHECK(int(most), -1);
  CHECK(int(least), 1);
  CHECK(int(smallest), 271);
  return verdict();
}
