// A conditional lastprivate leaves clang's global record alone, or is refused where no team can find its value.
// RUN: %omp_ir %wf -O0 -Rpass=warpfold-repair %s 2>%t.err | FileCheck %s --implicit-check-not='ptr @pl_cond'
// RUN: grep WF523 %t.err
// RUN: %omp_ir %wf -O0 -mllvm -warpfold-repair-conditional=false %s | grep 'ptr @pl_cond'
// RUN: not %omp_ir %wf -O0 -DLOOP=taskloop %s 2>&1 | FileCheck %s --check-prefix=TASKS
// CHECK: call i64 @__warpfold_latest_in_team(
// TASKS: error: {{.*}}its loop is shared among tasks{{.*}} [WF553]

#ifndef LOOP
#define LOOP parallel for
#endif

void find(int last) {
#pragma omp target
#pragma omp LOOP lastprivate(conditional : last)
  for (int i = 0; i < 99; i++)
    if (i % 7 == 0)
      last = i;
}
