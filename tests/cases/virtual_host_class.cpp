// A class that only the host uses has methods that cannot link on the device. Nothing may keep its vtable alive there.
// warpfold-check: flags -fvisibility=hidden -Werror
// warpfold-check: levels "-O2 -foffload-lto"
#include "parts/both.h"
#include "parts/check.h"

#pragma omp begin declare target
struct Shape {
  virtual int sides() const { return 0; }
  virtual void print() const {}
};
struct Square : Shape {
  int sides() const override { return 4; }
};
struct Logged : Shape {
  int sides() const override;
  void print() const override;
};
int Logged::sides() const { return 5; }
void Logged::print() const { fflush(stderr); }
#pragma omp end declare target

int main() {
  int sides = 0;
#pragma omp target map(from : sides)
  {
    Square square;
    sides = hidden<Shape>(&square)->sides();
  }
  CHECK(sides, 4);
  CHECK(Logged().sides(), 5);
  return verdict();
}
