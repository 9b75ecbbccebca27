// Each repair of a generic kernel has its remark, and its switch turns off that repair and no other.
// REQUIRES: llvm19+
// RUN: %omp_ir -O0 %s > %t.ll
// DEFINE: %{protect} = %opt -passes=warpfold-protect -pass-remarks=warpfold -S %t.ll 2>&1

// RUN: %{protect} | FileCheck %s --check-prefixes=RACES,LIMIT,HELPERS,START
// RUN: %{protect} -warpfold-repair-races=false | FileCheck %s --check-prefixes=LIMIT,HELPERS,START \
// RUN:   --implicit-check-not=WF508 --implicit-check-not=__warpfold_sequential
// RUN: %{protect} -warpfold-repair-thread-limit=false | FileCheck %s --check-prefixes=RACES,HELPERS,START \
// RUN:   --implicit-check-not=WF509 --implicit-check-not=WF524 --implicit-check-not='i32 1, i32 64,'
// RUN: %{protect} -warpfold-repair-shared-helpers=false | FileCheck %s --check-prefixes=RACES,LIMIT,START \
// RUN:   --implicit-check-not=WF510 --implicit-check-not=@put1
// RUN: %{protect} -warpfold-repair-convergence=false | FileCheck %s --check-prefixes=RACES,LIMIT,HELPERS \
// RUN:   --implicit-check-not=WF511

// RACES-DAG: kernel is kept generic: all threads would race if they made this call [WF508]
// RACES-DAG: call void @__warpfold_sequential_only()
// LIMIT-DAG: kernel's block gets another warp{{.*}} [WF509]
// LIMIT-DAG: _kernel_environment = {{.*}} i32 1, i32 64,
// LIMIT-DAG: team need not be whole warps [WF524]
// HELPERS-DAG: kernel calls its own copy of 'put'{{.*}} [WF510]
// HELPERS-DAG: call void @put1(
// START-DAG: the call that starts parallel regions is marked convergent{{.*}} [WF511]
// START-DAG: Function Attrs: {{.*}}convergent{{.*[[:space:]]}}declare void @__kmpc_parallel_

extern "C" void put(long *at) { *at = 1; }

void sum(long *out) {
#pragma omp target teams is_device_ptr(out) thread_limit(7)
  {
    put(out);
#pragma omp parallel reduction(+ : out[1])
    out[1]++;
  }
}
