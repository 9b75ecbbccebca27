// A plain kernel has no 64-bit division, for which ptxas would make a call.
// REQUIRES: llvm19+
// RUN: %omp_ir %wf -O3 %s | FileCheck %s --implicit-check-not='div i64' --implicit-check-not='rem i64'
// CHECK: udiv i32

void fill(float *x, long n, int rows, int columns) {
#pragma omp target teams distribute parallel for
  for (long i = 0; i < n; i++)
    x[i] = i;
#pragma omp target teams distribute parallel for collapse(2)
  for (int row = 0; row < rows; row++)
    for (int column = 0; column < columns; column++)
      x[row * n + column] = row;
}
