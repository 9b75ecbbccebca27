// Every form of new and delete that a class can reach without including <new>.
#pragma once
#include "both.h"

struct Tracked {
  int *destroyed = nullptr;
  BOTH virtual ~Tracked() { ++*destroyed; }
};
struct Larger : Tracked {
  long more[5] = {};
};
struct alignas(256) Aligned : Tracked {};

// Returns the number of objects destroyed, less 100 for each that was misaligned: 2 * n + 2 if all is well.
BOTH inline int churn(int n) {
  int destroyed = 0;
  Tracked *larger = hidden<Tracked>(new Larger), *aligned = hidden<Tracked>(new Aligned);
  Tracked *row = hidden(new Tracked[n]);
  Aligned *aligned_row = hidden(new Aligned[n]);
  larger->destroyed = aligned->destroyed = &destroyed;
  for (int i = 0; i < n; ++i)
    row[i].destroyed = aligned_row[i].destroyed = &destroyed;
  destroyed -= 100 * (reinterpret_cast<unsigned long>(aligned) % 256 != 0);
  destroyed -= 100 * (reinterpret_cast<unsigned long>(aligned_row) % 256 != 0);
  delete larger;
  delete aligned;
  delete[] row;
  delete[] aligned_row;
  delete[] hidden(new int[n - n]);
  return destroyed;
}
