// All threads of an SPMD team get one home for a lastprivate variable.
// REQUIRES: llvm19+
// RUN: %omp_ir -O0 -DSIZE=4 %s > %t.ll
// RUN: %opt -passes=warpfold-repair -pass-remarks=warpfold -S %t.ll 2>%t.err \
// RUN:   | FileCheck %s --implicit-check-not='call {{.*}}@__kmpc_alloc_shared'
// RUN: FileCheck %s --check-prefix=REMARK < %t.err
// REMARK: 16 bytes of variables that belong to the team, {{.*}} moved to shared memory [WF106]
// CHECK: @__warpfold_team_variable = internal addrspace(3) global [2 x i64]

// RUN: %opt -passes=warpfold-repair -warpfold-repair-team-variables=false -S %t.ll | FileCheck %s --check-prefix=OFF
// OFF: call {{.*}}@__kmpc_alloc_shared(i64 16)

// RUN: %omp_ir %wf -O0 -Rpass=warpfold -DSIZE=4000 %s 2>&1 >/dev/null | FileCheck %s --check-prefix=LARGE
// LARGE: 16000 bytes {{.*}} moved to global memory [WF106]

struct Row {
  int x[SIZE];
};

void sum(int &total, Row &last) {
#pragma omp target teams distribute parallel for reduction(+ : total) lastprivate(last)
  for (int i = 0; i < 99; i++)
    total += last.x[0] = i;
}
