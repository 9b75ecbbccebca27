// A loop advances a cursor in memory. Stock OpenMPOpt takes its first value for every round's, and the loop never ends.
// warpfold-check: source parts/earlier_rounds.cpp
#include "parts/check.h"

using Index = unsigned long;

#pragma omp declare target
int advanceElsewhere(Index *cursor, Index *range);
#pragma omp end declare target

static int advance(Index *cursor, Index *range) {
  const Index at = cursor[0]++;
  if (at >= cursor[1])
    return 0;
  range[0] = 3 * at, range[1] = 3 * at + 3;
  return 1;
}

[[gnu::noinline]] static int advanceOutOfLine(Index *cursor, Index *range) { return advance(cursor, range); }

template <int (*Advance)(Index *, Index *)> [[gnu::noinline]] static Index sumBelow(Index chunks) {
  Index sum = 0, cursor[2], range[2] = {};
  cursor[0] = 0, cursor[1] = chunks;
  while (Advance(cursor, range))
    for (Index j = range[0]; j < range[1]; j++)
      sum += j;
  return sum;
}

int main() {
  constexpr Index count = 20;
  Index sums[count][3];
#pragma omp target teams distribute parallel for map(from : sums)
  for (Index k = 0; k < count; k++) {
    sums[k][0] = sumBelow<advance>(k);
    sums[k][1] = sumBelow<advanceOutOfLine>(k);
    sums[k][2] = sumBelow<advanceElsewhere>(k);
  }
  for (Index k = 0; k < count; k++)
    for (const Index sum : sums[k])
      CHECK(sum, 3 * k * (3 * k - 1) / 2);
  return verdict();
}
