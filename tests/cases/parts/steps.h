// Objects that one kernel constructs in place and another uses in loops.
#pragma once
#include "both.h"
#include <new>

struct Step {
  BOTH virtual unsigned apply(unsigned x) const = 0;
  BOTH virtual unsigned weight() const { return 1; }
  BOTH virtual ~Step() {}
};
struct Add : Step {
  unsigned amount;
  BOTH explicit Add(unsigned n) : amount(n) {}
  BOTH unsigned apply(unsigned x) const override { return x + amount; }
};
struct Scale : Step {
  unsigned factor;
  BOTH explicit Scale(unsigned n) : factor(2 * n + 1) {}
  BOTH unsigned apply(unsigned x) const override { return x * factor; }
  BOTH unsigned weight() const override { return 2; }
};

struct alignas(8) Storage {
  char bytes[32];
  BOTH const Step *step() const { return reinterpret_cast<const Step *>(bytes); }
};
constexpr int count = 96;

BOTH inline void make_known(Storage *at, int i) {
  if (i % 2)
    new (at) Add(i);
  else
    new (at) Scale(i);
}

// Loops over one object, over all of them with two calls and an early exit, and in a nest.
BOTH inline unsigned walk(const Storage *all, int i, int rounds) {
  unsigned x = i, total = 0;
  const Step *own = all[i].step();
  for (int round = 0; round < rounds; ++round)
    x = own->apply(x) ^ round;
  int j = 0;
  for (; j < count; ++j) {
    const Step *step = all[(i + j) % count].step();
    const unsigned before = x;
    x = step->apply(x);
    if (x % 61 == 0)
      break;
    total += before * step->weight();
  }
  for (int outer = 0; outer < rounds; ++outer)
    for (int inner = 0; inner <= outer; ++inner)
      total += all[(i + outer) % count].step()->apply(total + inner);
  return x + total + j;
}
