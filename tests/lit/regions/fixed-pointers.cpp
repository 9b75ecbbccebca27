// A pointer that a region captures stays out of shared memory only if it never changes.
// REQUIRES: llvm19+
// RUN: %omp_ir -O2 -Xclang -disable-llvm-passes %s | %opt -passes=warpfold-reduce -S | FileCheck %s --check-prefix=FIXED
// RUN: %omp_ir -O2 -Xclang -disable-llvm-passes -DMOVED %s | %opt -passes=warpfold-reduce -S | FileCheck %s --check-prefix=MOVED

// FIXED: define {{.*}} @__omp_offloading
// FIXED-NOT: store ptr %{{.*}}, ptr {{.*}}@__warpfold_team_variable
// MOVED: define {{.*}} @__omp_offloading
// MOVED: store ptr %{{.*}}, ptr {{.*}}@__warpfold_team_variable

void rows(const int *values, int *sums) {
#pragma omp target teams distribute is_device_ptr(values, sums)
  for (int row = 0; row < 99; row++) {
    int sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < 99; i++) {
#ifdef MOVED
      if (row == 500 && i == 0)
        values++;
#endif
      sum += values[i];
    }
    sums[row] = sum;
  }
}
