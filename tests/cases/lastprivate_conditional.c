// A conditional lastprivate gets the last assignment of this run of its own construct, or stays as it was.
#include "parts/check.h"

static int lastMatch(const int *levels, int n, int wanted) {
  int last = -1;
#pragma omp parallel for lastprivate(conditional : last) schedule(dynamic, 3)
  for (int i = 0; i < n; i++)
    if (levels[i] == wanted)
      last = i;
  return last;
}

int main(void) {
  int levels[200], found[8], inThreads[8];
  for (int i = 0; i < 200; i++)
    levels[i] = i % 37;
  for (int n = 200; n > 0; n -= 90) {
    int last = -1;
    double half = -1;
    _Bool any = 0;
#pragma omp target parallel for lastprivate(conditional : last, half, any) num_threads(50)
    for (int i = 0; i < n; i++)
      if (levels[i] == 30)
        last = i, half = i / 2.0, any = 1;
    const int want = n == 200 ? 178 : n == 110 ? 104 : -1;
    CHECK(last, want), CHECK(half, want < 0 ? -1 : want / 2.0), CHECK(any, want >= 0);
  }

  const int *picked = 0;
  long offset = -1;
#pragma omp target map(offset)
  {
#pragma omp parallel sections lastprivate(conditional : picked)
    {
#pragma omp section
      picked = levels + 1;
#pragma omp section
      picked = levels + 2;
#pragma omp section
      if (levels[0] != 0)
        picked = levels + 3;
    }
    offset = picked - levels;
  }
  CHECK(offset, 2);

#pragma omp target teams distribute num_teams(3) thread_limit(64)
  for (int row = 0; row < 8; row++)
    found[row] = lastMatch(levels, 200 - 20 * row, row);
#pragma omp target parallel for num_threads(8)
  for (int row = 0; row < 8; row++) {
    int last = -1;
#pragma omp simd lastprivate(conditional : last)
    for (int i = 0; i < 200 - 20 * row; i++)
      if (levels[i] == row)
        last = i;
    inThreads[row] = last + lastMatch(levels, 200 - 20 * row, row);
  }
  for (int row = 0; row < 8; row++) {
    const int want = (199 - 21 * row) / 37 * 37 + row;
    CHECK(found[row], want), CHECK(inThreads[row], 2 * want);
  }
  return verdict();
}
