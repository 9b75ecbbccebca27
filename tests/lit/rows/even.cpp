// Rows of one length need no vote on their lanes, and light ones get a shape of their own.
// REQUIRES: llvm19, device-runtime
// DEFINE: %{device} = %omp_ir %wf -O3 %s
// DEFINE: %{host} = %omp %wf -O1 -S -emit-llvm -o - %s
// RUN: %{device} -DLENGTH=n -DTERM=value | FileCheck %s --check-prefix=LIGHT --implicit-check-not='call {{.*}}ballot'
// RUN: %{device} -DLENGTH=n -DTERM=value -g | FileCheck %s --check-prefix=LIGHT
// RUN: %{device} '-DLENGTH=n - r' -DTERM=value | FileCheck %s --check-prefix=RAGGED
// RUN: %{host} -DLENGTH=n -DTERM=value | FileCheck %s --check-prefix=SHAPE -DKIND=13
// RUN: %{host} '-DLENGTH=n - r' -DTERM=value | FileCheck %s --check-prefix=SHAPE -DKIND=3
// RUN: %{host} -DLENGTH=n '-DTERM=1 / value' | FileCheck %s --check-prefix=SHAPE -DKIND=3
// LIGHT: @__warpfold_fitted_1_{{[0-9]+}}___omp_offloading_{{.*}}_l{{[0-9]+}} =
// RAGGED: @__warpfold_fitted_0_
// RAGGED: call {{.*}}ballot
// SHAPE: call void @__warpfold_prepare_v3({{.*}}, i32 [[KIND]], i32 0)

// A batch's loads pass the branches of earlier iterations. One that is behind a condition stays there.
// RUN: %{device} -DLENGTH=n '-DTERM=value > 0 ? y[int(value)] : 0' | FileCheck %s --check-prefix=FIRST
// FIRST:         define {{.*}}sumRows
// FIRST-COUNT-3: load double
// FIRST:         asm sideeffect "pmevent.mask 0;"
// FIRST-NOT:     load double
// FIRST:         br i1
// FIRST:         load double

void sumRows(int rows, int n, const double *x, const double *y, double *sums) {
#pragma omp target teams distribute
  for (int r = 0; r < rows; r++) {
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int j = 0; j < LENGTH; j++) {
      const double value = x[r * n + j];
      sum += TERM;
    }
    sums[r] = sum;
  }
}
