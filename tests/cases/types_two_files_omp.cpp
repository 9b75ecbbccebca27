// dynamic_cast and typeid work on objects from another file, and keep the two files' local classes apart.
// warpfold-check: source parts/animals_elsewhere.cpp
#include "parts/animals.h"
#include "parts/check.h"

int main() {
  int wrong = -1;
#pragma omp target map(from : wrong)
  wrong = between_files();
  CHECK(wrong, 0);
  return verdict();
}
