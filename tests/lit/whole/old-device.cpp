// Before sm_70 a lane cannot wait for another of its warp, so a scan stays in one team.
// REQUIRES: llvm19+
// RUN: %omp_ir --no-offload-arch=sm_90 --offload-arch=sm_60 %wf -O2 -Rpass-missed=warpfold %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=nanosleep
// CHECK: which needs sm_70

void offsets(int *x, int n) {
  int next = 0;
#pragma omp target is_device_ptr(x)
#pragma omp parallel for reduction(inscan, + : next)
  for (int i = 0; i < n; i++) {
    next += x[i];
#pragma omp scan inclusive(next)
    x[i] = next;
  }
}
