// A class that the file with the calls never sees.
#pragma once
#include "steps.h"

namespace {
struct Shift : Step {
  BOTH unsigned apply(unsigned x) const override { return x >> 3 | x << 29; }
  BOTH unsigned weight() const override { return 5; }
};
} // namespace

BOTH void make_elsewhere(Storage *at, int i) {
  if (i % 2)
    new (at) Shift;
  else
    new (at) Add(i);
}
