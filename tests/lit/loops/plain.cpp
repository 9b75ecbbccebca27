// A loop with no reduction is fused and called directly, finds collapsed indices by multiplying, and is not batched.
// REQUIRES: llvm19+
// RUN: %omp_ir %wf -O3 -Rpass=warpfold-reduce %s 2>%t.err | FileCheck %s --implicit-check-not='call {{.*}}@__kmpc_parallel' \
// RUN:   --implicit-check-not='call {{.*}}_for_static_init'
// RUN: FileCheck %s --check-prefix=REMARK --implicit-check-not=WF104 < %t.err
// CHECK: udiv i32 -1,
// REMARK-DAG: if it is short, else one grid-stride loop [WF103]
// REMARK-DAG: [WF111]
// REMARK-DAG: [WF113]
// REMARK-DAG: [WF125]

void scale(int rows, int columns, double *x) {
#pragma omp target teams distribute parallel for collapse(2)
  for (int row = 0; row < rows; row++)
    for (int column = 0; column < columns; column++)
      x[row * 4096 + column] *= 2;

#pragma omp target teams distribute
  for (int row = 0; row < rows; row++)
#pragma omp parallel for
    for (int column = 0; column < columns; column++)
      x[row * 4096 + column] *= 2;
}
