// Clang keeps a firstprivate structure on the main thread's stack, where a generic kernel's workers cannot read it.
// REQUIRES: llvm19+
// RUN: %omp_ir -O0 -DSIZE=4 %s > %t.ll
// RUN: %opt -passes=warpfold-protect -pass-remarks=warpfold -S %t.ll 2>%t.err | FileCheck %s
// RUN: FileCheck %s --check-prefix=REMARK < %t.err
// REMARK: stack variable of 16 bytes moved to shared memory{{.*}} [WF507]
// CHECK: @__warpfold_team_variable = internal addrspace(3) global [2 x i64]

// RUN: %opt -passes=warpfold-protect -warpfold-repair-captures=false -pass-remarks-missed=warpfold -S %t.ll 2>&1 \
// RUN:   | FileCheck %s --check-prefix=OFF --implicit-check-not=__warpfold_team_variable
// OFF: variable stays on the main thread's stack{{.*}}: -warpfold-repair-captures is off [WF552]

// RUN: %omp_ir -O0 -DSIZE=4000 %s | %opt -passes=warpfold-protect -pass-remarks=warpfold -disable-output 2>&1 \
// RUN:   | FileCheck %s --check-prefix=LARGE
// LARGE: stack variable of 16000 bytes moved to global memory{{.*}} [WF507]

// A team that may wait for another must not wait for a place as well, so there is one for each.
// RUN: %omp_ir -O0 -DSIZE=4000 -DTEAMS='teams reduction(+ : total)' %s | %opt -passes=warpfold-reduce -S \
// RUN:   | FileCheck %s --check-prefix=WAITS
// WAITS: @__warpfold_{{.*}} [10240000 x i64]
// Giving it back takes a barrier, which cannot follow the fold in SPMD mode.
// WAITS: call void @__warpfold_sequential_only{{[.0-9]*}}()
// WAITS-NEXT: call ptr @__warpfold_claim_home

// RUN: not %omp_ir %wf -O2 -DSIZE=140000 -DTEAMS='teams reduction(+ : total)' %s 2>&1 | FileCheck %s --check-prefix=HUGE
// HUGE: error: {{.*}}560000 bytes, which is more than a stack holds; map it {{.*}} [WF551]

#ifndef TEAMS
#define TEAMS map(total)
#endif

struct Table {
  int x[SIZE];
};

void elsewhere();

void sum(int &total, Table table) {
#pragma omp target TEAMS firstprivate(table)
  {
    elsewhere();
#pragma omp parallel reduction(+ : total)
    total += table.x[1];
  }
}
