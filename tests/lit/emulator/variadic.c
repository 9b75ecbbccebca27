// A variadic device function reads its arguments as PTX lays them out, also after a variadic call of its own.
// RUN: %emu_omp_c -O1 %s -o %t
// RUN: %emu_run %t | FileCheck %s
// RUN: %emu_run WARPFOLD_EMULATOR_OPTIMIZE=always %t | FileCheck %s
// CHECK: 109.5
#include <stdarg.h>
#include <stdio.h>

double weigh(int pairs, ...) {
  double sum = pairs > 1 ? weigh(1, 100, 1.0) : 0;
  va_list list;
  va_start(list, pairs);
  // clang refuses va_arg in device code, where a va_list is a pointer to the packed arguments.
  const struct {
    int count;
    double weight;
  } *pair = *(void **)&list;
  for (; pairs--; pair++)
    sum += pair->count * pair->weight;
  va_end(list);
  return sum;
}

int main(void) {
  double sum;
#pragma omp target map(from : sum)
  sum = weigh(2, 3, 0.5, 4, 2.0);
  printf("%g\n", sum);
}
