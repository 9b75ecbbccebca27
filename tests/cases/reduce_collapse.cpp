// A collapsed nest visits each point once, whatever its extents.
#include "parts/check.h"
#include <initializer_list>

template <class I> void nest(I planes, I rows, I columns) {
  long visits = 0, outside = 0, moment = 0, want = 0;
#pragma omp target teams distribute parallel for collapse(3) reduction(+ : visits, outside, moment) num_teams(2)       \
    thread_limit(32)
  for (I p = 0; p < planes; p++)
    for (I r = rows; r > 0; r--)
      for (I c = 1; c < 2 * columns; c += 2)
        visits++, outside += p >= planes || r < 1 || r > rows || c >= 2 * columns, moment += (p + 1) * r * c;
  for (I p = 0; p < planes; p++)
    for (I r = rows; r > 0; r--)
      for (I c = 1; c < 2 * columns; c += 2)
        want += (p + 1) * r * c;
  CHECK(visits, planes * rows * columns);
  CHECK(outside, 0);
  CHECK(moment, want);
}

int main() {
  for (int rows : {0, 1, 2, 7, 16})
    for (int columns : {1, 3, 64, 101}) {
      nest<int>(5, rows, columns);
      nest<unsigned long>(3, rows, columns);
    }

  const int n = 50 + checked % 2;
  long triangle = 0;
#pragma omp target teams distribute parallel for collapse(2) reduction(+ : triangle) num_teams(1) thread_limit(32)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < i; j++)
      triangle += j;
  CHECK(triangle, n * (n - 1) * (n - 2) / 6);
  return verdict();
}
