// typeid of what a null pointer points to prints what the host would throw, and traps.
// warpfold-check: expect-failure
// warpfold-check: expect-output "warpfold: std::bad_typeid"
#include "parts/both.h"
#include <cstdio>
#include <typeinfo>

struct Base {
  virtual ~Base() {}
};

int main() {
  int got = 0;
#pragma omp target map(from : got)
  {
    Base *none = hidden<Base>(nullptr);
    got = *typeid(*none).name();
  }
  std::printf("FAIL it gave %d\n", got);
}
