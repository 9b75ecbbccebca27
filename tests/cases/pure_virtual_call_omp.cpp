// A pure virtual call names the method and ends the program. OpenMP leaves such a slot null.
// warpfold-check: expect-failure
// warpfold-check: expect-output "virtual method called: Shape::area(int) const"
#include "parts/pure_call.h"
#include <cstdio>

int main() {
  double got = 0;
#pragma omp target map(from : got)
  {
    const Square square;
    got = square.cached;
  }
  std::printf("FAIL the call returned %g\n", got);
}
