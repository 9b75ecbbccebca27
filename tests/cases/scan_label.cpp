// A scan's body has a label, which clang would define twice.
#include "parts/check.h"

int main() {
  for (int onDevice = 0; onDevice < 2; onDevice++) {
    int sum = 5, prefix[100];
#pragma omp target map(sum, prefix) if (onDevice)
#pragma omp parallel for reduction(inscan, + : sum)
    for (int i = 0; i < 100; i++) {
      {
        if (i % 2)
          goto skip;
        sum += i;
      skip:;
      }
#pragma omp scan inclusive(sum)
      prefix[i] = sum;
    }
    CHECK(prefix[3], 7);
    CHECK(prefix[99], 2455);
    CHECK(sum, 2455);
  }
  return verdict();
}
