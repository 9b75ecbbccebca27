// Once `advance` is inlined, stock OpenMPOpt replaces the load of `next` by its first value.
// REQUIRES: llvm19, emulator
// RUN: %omp %wf %emulated -O3 %s -o %t && %run %t | FileCheck %s
// RUN: %omp %emulated -O3 %s -o %t && %run %t | FileCheck %s --check-prefix=STOCK
// CHECK: found
// STOCK: missed
#include <cstdio>
#include <omp.h>

using Index = unsigned long;

#pragma omp begin declare target
[[gnu::noinline]] Index scramble(Index x) { return x * x + 1; }

struct Cursor {
  Index length, chunks, next;
};

static void start(Cursor *cursor, Index upper) {
  cursor->length = upper + 1;
  cursor->chunks = cursor->length == 0 ? 0 : upper / 3 + 1;
  cursor->next = 0;
}

static int advance(Cursor *cursor, int *isLast, Index *bounds) {
  const Index at = cursor->next++;
  if (at >= cursor->chunks)
    return 0;
  *isLast = at == cursor->chunks - 1;
  bounds[0] = 3 * at;
  bounds[1] = (*isLast ? cursor->length : 3 * at + 3) - 1;
  return 1;
}
#pragma omp end declare target

int main(int one, char **) {
  bool none = true;
  const Index first = 5 * one, end = 38 * one, sought = 1025 * one;
#pragma omp target teams distribute parallel for map(none)
  for (int row = 0; row < one; row++)
    [&] {
      bool noneHere = true;
      if (first < end) {
        Cursor cursor;
        int isLast;
        Index bounds[2] = {};
        start(&cursor, end - first - 1);
        while (advance(&cursor, &isLast, bounds))
          for (Index k = bounds[0]; k < bounds[1] + 1; k++) {
            const Index value = scramble(row * 33 + k) + (omp_get_team_num() >= omp_get_num_teams());
            noneHere = noneHere && value != sought;
          }
        none = none && noneHere;
      }
    }();
  std::puts(none ? "missed" : "found");
}
