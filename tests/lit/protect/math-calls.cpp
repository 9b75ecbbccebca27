// The assembly in a math function is no call that may leave the file, so the runtime's state still folds away.
// REQUIRES: llvm19, device-runtime
// RUN: %omp %wf -O3 -Rpass=warpfold -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=WF522 --implicit-check-not=WF515
// CHECK: [WF113]
#include <cmath>

void powers(float *x, int n) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++)
    x[i] = powf(x[i], x[i + n]);
}
