// The loops of a collapsed nest have no division, and the user's own divisions stay.
// REQUIRES: llvm19+
// RUN: %omp_ir -O2 -Xclang -disable-llvm-passes %s > %t.ll
// RUN: %opt -passes=warpfold-reduce,verify -pass-remarks=warpfold -S %t.ll -o %t.on.ll 2>&1 | grep WF111 | count 1
// RUN: FileCheck %s --implicit-check-not='to i128' < %t.on.ll
// RUN: %opt -passes=warpfold-reduce -warpfold-collapse-reciprocals=false -S %t.ll | not grep 'udiv i.. -1'

// Large batches use a 32-bit reciprocal, and the rest a 64-bit one.
// CHECK-DAG: udiv i32 -1,
// CHECK-DAG: call i64 @llvm.nvvm.mulhi.ull
// CHECK-DAG: sdiv i64 1000003,
long nest(int rows, int columns) {
  long s = 0;
#pragma omp target teams distribute parallel for collapse(2) reduction(+ : s)
  for (int r = 1; r < rows; r++)
    for (int c = 0; c < columns; c++)
      s += 1000003L / r + c;
  return s;
}

long flat(long n, long by) {
  long s = 0;
#pragma omp target teams distribute parallel for reduction(+ : s)
  for (long i = 0; i < n; i++)
    s += (i - 5) / by;
  return s;
}
