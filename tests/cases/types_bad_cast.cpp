// A cast to a reference that fails prints what the host would throw, and traps.
// warpfold-check: expect-failure
// warpfold-check: expect-output "warpfold: std::bad_cast"
#include "parts/both.h"
#include <cstdio>
#include <typeinfo>

struct Base {
  virtual ~Base() {}
};
struct Derived : Base {
  int value = 1;
};

int main() {
  int got = 0;
#pragma omp target map(from : got)
  {
    Base base;
    const Derived &derived = dynamic_cast<Derived &>(*hidden(&base));
    got = derived.value;
  }
  std::printf("FAIL it gave %d\n", got);
}
