// A kernel reaches a dynamic_cast until link-time optimisation learns from another file that it never runs.
// warpfold-check: flags -Werror
// warpfold-check: source parts/never.cpp
// warpfold-check: levels "-O2 -foffload-lto"
#include "parts/both.h"
#include "parts/check.h"

#pragma omp begin declare target
bool never();
#pragma omp end declare target

struct Shape {
  virtual int sides() const { return 0; }
};
struct Square : Shape {
  int sides() const override { return 4; }
};

int main() {
  int sides = 0;
#pragma omp target map(from : sides)
  {
    Square square;
    const Shape *shape = hidden(&square);
    sides = never() && dynamic_cast<const Square *>(shape) ? -1 : shape->sides();
  }
  CHECK(sides, 4);
  return verdict();
}
