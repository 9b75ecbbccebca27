// The host's objects and pointers reach functions in another file that withholds their symbols.
// warpfold-check: source parts/by_value_hosted.cpp
// warpfold-check: env LIBOMPTARGET_STACK_SIZE=4096
#include "parts/by_value_hosted.h"
#include "parts/check.h"

template <class Class> static void expect(int wanted) {
  Class object;
  int got = 0, released = 0;
#pragma omp target map(object, got, released)
  {
    Desk *desk = hidden(&object);
    got = desk->take(Ticket(&released, 1)) + desk->hand_on(Ticket(&released, 1));
  }
  CHECK(got, 11 * wanted);
  CHECK(released, 2);
}

int main() {
  expect<Desk>(1);
  expect<Counter>(2);
  expect<Shredder>(6);

  Handler handlers[] = {stamp};
  int got = 0, released = 0;
#pragma omp target map(handlers, got, released)
  {
    Counter own;
    got = handlers[0](Ticket(&released, 1)) + 10 * hidden<Desk>(&own)->take(Ticket(&released, 1));
  }
  CHECK(got, 24);
  CHECK(released, 2);
  return verdict();
}
