// Multiple and virtual inheritance, thunks, covariant returns and calls during construction, in OpenMP.
#include "parts/hierarchies.h"

int main(int argc, char **) {
  int got[kinds] = {};
#pragma omp target map(from : got)
  run_all(argc + 2, got);
  return report(argc + 2, got);
}
