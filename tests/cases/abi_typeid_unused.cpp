// A type's name that is passed as a label and never read is optimised away, so it must not stop the program.
// warpfold-check: levels "-O1" "-O3" "-O3 -foffload-lto"
#include "parts/check.h"
#include <typeinfo>

template <class T> T next(const char *, T value) { return value + 1; }

int main() {
  int result = 0;
#pragma omp target map(from : result)
  result = next(typeid(int).name(), 3);
  CHECK(result, 4);
  return verdict();
}
