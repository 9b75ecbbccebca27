// `copyprivate` passes plain variables itself, and refuses what it cannot pass as bytes.
// RUN: %omp_ir %wf -O0 -Rpass=warpfold-repair %s 2>%t.err | FileCheck %s --implicit-check-not='call void @__kmpc_copyprivate'
// RUN: grep WF526 %t.err
// RUN: not %omp_ir %wf -O0 -DASSIGNS %s 2>&1 | FileCheck %s --check-prefix=REFUSED
// CHECK: call void @__warpfold_copy_to_team(ptr {{.*}}, i64 12,
// REFUSED: error: {{.*}}assignment operator{{.*}} [WF554]

struct Point {
  int at[3];
#ifdef ASSIGNS
  void operator=(const Point &other) { at[0] = other.at[0]; }
#endif
};

void agree() {
#pragma omp target parallel
  {
    Point point;
#pragma omp single copyprivate(point)
    point.at[0] = 1;
  }
}
