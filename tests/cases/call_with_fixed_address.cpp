// A call to another file is made, although it is the only one and its argument is a constant.
// warpfold-check: source parts/bump.cpp
#include "parts/check.h"

#pragma omp begin declare target
int counter = 5;
void bumpLocal(int *at);
void bumpGlobal(int *at);
#pragma omp end declare target

int main() {
  int rows[8], seen = 0;
#pragma omp target teams distribute
  for (int row = 0; row < 8; row++) {
    int first = row, sum = 0;
    bumpLocal(&first);
    const int term = first;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < 10; i++)
      sum += term;
    rows[row] = sum;
  }
  CHECK(rows[7], 80);

#pragma omp target map(seen)
  bumpGlobal(&counter), seen = *static_cast<volatile int *>(&counter);
  CHECK(seen, 7);
  return verdict();
}
