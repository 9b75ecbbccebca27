// The counters of a collapsed nest end as they would in sequence, also where one's bounds name another.
#include "parts/check.h"

#define NEST(DIRECTIVE, FIRST, END, LAST)                                                                              \
  i = j = k = -1;                                                                                                      \
  _Pragma(#DIRECTIVE) for (i = 0; i < n; i++) for (j = 0; j < 5; j++) for (k = FIRST; k < END; k += 2)                 \
      cells[i][j][k]++;                                                                                                \
  CHECK(i, 4), CHECK(j, 5), CHECK(k, LAST)

int main(int count, char **words) {
  int cells[4][5][8] = {}, i, j, k;
  const int n = count + 3;
  NEST(omp target parallel loop collapse(3) lastprivate(i, j, k), i, 6, 7);
  NEST(omp target parallel for collapse(3) lastprivate(k, j, i), i, 6, 7);
  NEST(omp target teams distribute parallel for collapse(3) lastprivate(i, j, k), 0, i + 2, 6);
  NEST(omp target teams distribute collapse(3) lastprivate(i, j, k), j, 6, 6);
  NEST(omp target simd collapse(3) lastprivate(i, j, k), i, 6, 7);
  NEST(omp target teams loop collapse(3) lastprivate(i, j, k), 1, 6, 7);

#pragma omp target teams distribute parallel for map(i, j) collapse(2) lastprivate(i, j)
  for (i = 0; i < 10 * n; i++)
    for (j = 0; j <= i; j++)
      ;
  CHECK(i, 40), CHECK(j, 40);
  return verdict();
}
