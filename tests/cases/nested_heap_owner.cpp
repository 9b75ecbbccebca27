// A nested region's private copy owns heap memory, which LTO must not move to the stack inside the loop around it.
// warpfold-check: levels "-O3 -foffload-lto"
#include "parts/check.h"
#include <new>
#include <stdlib.h>

struct Owner {
  int *values = static_cast<int *>(malloc(5 * sizeof(int)));
  Owner() {
#pragma nounroll
    for (int i = 0; i < 5; i++)
      values[i] = 0;
  }
  Owner(const Owner &) = delete;
  ~Owner() { free(values); }
  void add(const Owner &other) {
#pragma nounroll
    for (int i = 0; i < 5; i++)
      values[i] += other.values[i];
  }
};
#pragma omp declare reduction(+ : Owner : omp_out.add(omp_in))

int main() {
  alignas(Owner) char room[sizeof(Owner)];
  auto &total = reinterpret_cast<Owner &>(room);
  int result = 0;
#pragma omp target data map(alloc : total)
  {
#pragma omp target
    new (&total) Owner;
#pragma omp target teams distribute parallel for reduction(+ : total) dist_schedule(static, 50)
    for (int i = 0; i < 60; i++) {
#pragma omp parallel for reduction(+ : total)
      for (int j = 0; j < 3; j++)
        total.values[j] += i;
    }
#pragma omp target map(result)
    result = total.values[2], total.~Owner();
  }
  CHECK(result, 1770);
  return verdict();
}
