// A region that reads its starter's stack works only if every thread runs the sequential code, so OpenMPOpt stays free.
// REQUIRES: llvm19+
// RUN: %omp_ir -O2 -Xclang -disable-llvm-passes %s | %opt -passes=warpfold-reduce -warpfold-direct-teams=false -S \
// RUN:   | FileCheck %s --check-prefix=SHARED
// RUN: %omp_ir -O2 -Xclang -disable-llvm-passes -fopenmp-cuda-mode %s | %opt -passes=warpfold-reduce -S \
// RUN:   | FileCheck %s --check-prefix=STACK --implicit-check-not=__warpfold_sequential_only
// SHARED: call void @__warpfold_sequential_only()
// STACK: _kernel_environment = {{.*}} { i8 1, i8 {{[01]}}, i8 1,

long triangle(int n) {
  long sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++)
    sum += i;
  return sum;
}

void rows(long *out) {
#pragma omp target teams distribute is_device_ptr(out)
  for (int row = 0; row < 9; row++)
    out[row] = triangle(row);
}
