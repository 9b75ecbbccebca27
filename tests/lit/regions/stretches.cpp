// A converted kernel has no loop that its source lacks, from which LLVM could hoist a region's addresses.
// REQUIRES: llvm19+
// RUN: %omp_ir %wf -O2 %s | %opt -passes='print<loops>' -disable-output 2>&1 | FileCheck %s --implicit-check-not='Loop at'

extern "C" int omp_get_thread_num();

// CHECK: Loop info for function '{{.*}}_straight_l
extern "C" void straight(int *x) {
#pragma omp target teams is_device_ptr(x)
  {
#pragma omp parallel
    x[omp_get_thread_num()]++;
    x[0] += x[1];
#pragma omp parallel
    x[omp_get_thread_num()] *= 3;
  }
}

// CHECK: Loop info for function '{{.*}}_repeated_l
// CHECK: Loop at depth 1
extern "C" void repeated(int *x) {
#pragma omp target teams is_device_ptr(x)
  while (x[0] < 9) {
#pragma omp parallel
    x[omp_get_thread_num()]++;
  }
}
