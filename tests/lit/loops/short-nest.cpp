// A nest of fewer than 2^31 iterations counts, and finds its indices, in 32 bits. A longer one has a loop of its own.
// REQUIRES: llvm19+
// RUN: %omp_ir %wf -O3 %s | FileCheck %s
// CHECK-DAG: call i32 @llvm.nvvm.mulhi.ui
// CHECK-DAG: call i64 @llvm.nvvm.mulhi.ull
// CHECK-DAG: = phi i32

void fill(float *x, long pitch, int rows, int columns) {
#pragma omp target teams distribute parallel for collapse(2)
  for (int row = 0; row < rows; row++)
    for (int column = 0; column < columns; column++)
      x[row * pitch + column] = row;
}
