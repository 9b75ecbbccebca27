// A scan that runs one iteration at a time is told why.
// REQUIRES: llvm19+
// RUN: %omp_ir %wf -O2 -Rpass-missed=warpfold-scan %s 2>&1 >/dev/null | FileCheck %s
// CHECK: remark: {{.*}}one iteration at a time{{.*}} [WF355]

void prefix(int *x, int n) {
  int running = 0;
#pragma omp target is_device_ptr(x)
#pragma omp parallel for reduction(inscan, + : running)
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < x[i]; k++)
      running += k;
#pragma omp scan inclusive(running)
    x[i] = running;
  }
}
