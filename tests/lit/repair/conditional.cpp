// A conditional lastprivate leaves clang's global record alone, or is refused if it is too large.
// RUN: %omp_ir %wf -O0 -Rpass=warpfold-repair %s 2>%t.err | FileCheck %s --implicit-check-not='ptr @pl_cond'
// RUN: grep WF523 %t.err
// RUN: %omp_ir %wf -O0 -mllvm -warpfold-repair-conditional=false %s | grep 'ptr @pl_cond'
// RUN: not %omp_ir %wf -O0 -DTYPE=__int128 %s 2>&1 | FileCheck %s --check-prefix=LARGE
// CHECK: call i64 @__warpfold_latest_in_team(
// LARGE: error: {{.*}}of up to 8 bytes{{.*}} [WF553]

#ifndef TYPE
#define TYPE int
#endif

void find(TYPE last) {
#pragma omp target parallel for lastprivate(conditional : last)
  for (int i = 0; i < 99; i++)
    if (i % 7 == 0)
      last = i;
}
