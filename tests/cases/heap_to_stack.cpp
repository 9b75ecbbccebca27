// OpenMPOpt moves small allocations to the stack. They keep their alignment, and what a callee stores in them.
// warpfold-check: source parts/heap_to_stack.cpp
#include "parts/check.h"
#include <cstdlib>

#pragma omp declare target
void advance(char *flag, double *sum);
#pragma omp end declare target

[[gnu::noinline]] static double allocated(int rounds) {
  auto *flag = static_cast<char *>(std::malloc(1));
  auto *sum = static_cast<double *>(std::malloc(sizeof(double)));
  *flag = 0, *sum = rounds;
  for (int round = 0; round < rounds; round++)
    advance(flag, sum);
  const double result = *sum + *flag;
  std::free(sum), std::free(flag);
  return result;
}

// Clang has the runtime allocate these.
[[gnu::noinline]] static double local(int rounds) {
  char flag = 0;
  double sum = rounds;
  for (int round = 0; round < rounds; round++)
    advance(&flag, &sum);
  return sum + flag;
}

int main() {
  constexpr int count = 5;
  double got[count][2];
#pragma omp target teams distribute parallel for map(from : got)
  for (int k = 0; k < count; k++)
    got[k][0] = allocated(k), got[k][1] = local(k);
  for (int k = 0; k < count; k++)
    CHECK(got[k][0], 3 * k + (k > 0)), CHECK(got[k][1], 3 * k + (k > 0));
  return verdict();
}
