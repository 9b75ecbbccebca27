// Each firstprivate variable that libomptarget may pack behind another is passed from an aligned copy.
// REQUIRES: llvm19+
// RUN: %omp -nogpulib --offload-host-only -O1 -gline-tables-only -Xclang -disable-llvm-passes -S -emit-llvm %s -o - \
// RUN:   | %opt -passes=warpfold-launch -pass-remarks=warpfold -S 2>&1 | FileCheck %s --implicit-check-not=WF529

void launches(int *out) {
  char odd[5] = {};
  long words[3] = {}, large[200] = {};
  // CHECK: packing.cpp:[[#@LINE+2]]:{{.*}} [WF529]
  // CHECK: alloca [24 x i8], align 16
#pragma omp target firstprivate(odd, words)
  *out = odd[0] + words[1];
#pragma omp target firstprivate(odd, large)
  *out = odd[0] + large[1];
#pragma omp target firstprivate(words)
  *out = words[1];
}
