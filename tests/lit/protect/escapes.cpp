// A stack variable that no region names moves too if its address is stored, as a region could reach it.
// REQUIRES: llvm19+
// RUN: %omp_ir -O0 -fopenmp-cuda-mode %s | %opt -passes=warpfold-protect -pass-remarks=warpfold -S 2>&1 | FileCheck %s
// CHECK: stack variable of 24 bytes moved to shared memory{{.*}} [WF512]
// CHECK: @__warpfold_team_variable{{.*}} = internal addrspace(3) global [3 x i64]

void elsewhere();

void sum(long **handover, long &total) {
#pragma omp target is_device_ptr(handover) map(total)
  {
    long table[3] = {1, 2, 3};
    *handover = table;
    elsewhere();
#pragma omp parallel reduction(+ : total)
    total += (*handover)[1];
  }
}
