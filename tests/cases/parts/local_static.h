// Function-local statics with slow constructors, one of which needs the other.
#pragma once
#include "both.h"

struct Table {
  int entries[64];
  BOTH Table(int first, int *constructed) {
    __atomic_fetch_add(constructed, 1, __ATOMIC_RELAXED);
    for (int i = 0; i < 64; ++i)
      hidden(entries)[i] = first + i;
  }
  BOTH ~Table() { entries[0] = -1; }
};

BOTH static const Table &inner(int *constructed) {
  static Table table(100, constructed);
  return table;
}

BOTH inline int look_up(int i, int *constructed) {
  static Table table(inner(constructed).entries[63], constructed);
  return table.entries[63 - i % 64];
}

constexpr int threads = 1024;
inline int expected(int i) { return 163 + 63 - i % 64; }
