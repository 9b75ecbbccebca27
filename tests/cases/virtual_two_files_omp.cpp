// One target region constructs objects, a third of them in another file, and the next region calls them.
// warpfold-check: source parts/steps_elsewhere.cpp
#include "parts/steps.h"
#include <cstdio>

void make_elsewhere(Storage *at, int i);
void make_any(Storage *all, int i) { i % 3 ? make_known(all + i, i) : make_elsewhere(all + i, i); }

int main(int argc, char **) {
  const int rounds = argc + 6;
  Storage all[count];
  unsigned got[count] = {};
#pragma omp target data map(alloc : all)
  {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < count; ++i)
      make_any(all, i);
#pragma omp target teams distribute parallel for map(from : got)
    for (int i = 0; i < count; ++i)
      got[i] = walk(all, i, rounds);
  }

  int wrong = 0;
  for (int i = 0; i < count; ++i)
    make_any(all, i);
  for (int i = 0; i < count; ++i)
    wrong += got[i] != walk(all, i, rounds);
  std::printf("%s %d of %d wrong\n", wrong ? "FAIL" : "PASS", wrong, count);
  return wrong != 0;
}
