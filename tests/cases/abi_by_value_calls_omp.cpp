// Non-trivial objects are passed by value through virtual, indirect and recursive calls, in OpenMP.
// warpfold-check: env LIBOMPTARGET_STACK_SIZE=8192
#include "parts/by_value_calls.h"
#include "parts/check.h"

int main(int argc, char **) {
  int alone = -1, together = 0;
#pragma omp target map(from : alone)
  alone = failed_calls(argc + 1);
#pragma omp target teams distribute parallel for reduction(| : together)
  for (int i = 0; i < 100; i++)
    together |= failed_calls(argc + 1);
  CHECK(alone, 0);
  CHECK(together, 0);
  return verdict();
}
