// Non-trivial objects are passed by value between files, one of them built without the plugin.
// warpfold-check: source parts/by_value_callees.cpp
// warpfold-check: stock-source parts/by_value_stock.cpp
// warpfold-check: env LIBOMPTARGET_STACK_SIZE=4096
#include "parts/by_value_callers.h"
#include "parts/check.h"

int main(int argc, char **) {
  int alone = -1, together = 0;
#pragma omp target map(from : alone)
  alone = failed_calls(argc);
#pragma omp target teams distribute parallel for reduction(| : together)
  for (int i = 0; i < 300; i++)
    together |= failed_calls(i);
  CHECK(alone, 0);
  CHECK(together, 0);
  return verdict();
}
