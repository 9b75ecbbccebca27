// What the back end would stop on is lowered, each with a remark, and the switch leaves it alone.
// REQUIRES: llvm19
// RUN: %omp_ir %wf -O2 -Rpass=warpfold-abi %s 2>%t.err | FileCheck %s
// RUN: FileCheck %s --check-prefix=REMARK < %t.err
// RUN: %omp_ir %wf -O2 -mllvm -warpfold-legalize=false %s | FileCheck %s --check-prefix=OFF
// OFF: load atomic i32, {{.*}} acquire
// OFF: sitofp i128

#pragma omp begin declare target
extern "C" {
// CHECK-LABEL: @ordered(
// CHECK: load atomic i32, {{.*}} monotonic
// CHECK-NEXT: call void @llvm.nvvm.membar.sys()
// CHECK: call void @llvm.nvvm.membar.sys()
// CHECK-NEXT: store atomic i32 {{.*}} monotonic
// CHECK-NEXT: ret void
// REMARK-DAG: [WF263]
void ordered(int *from, int *to) { __atomic_store_n(to, __atomic_load_n(from, __ATOMIC_ACQUIRE), __ATOMIC_RELEASE); }

// CHECK-LABEL: @relaxed(
// CHECK-NOT: membar
int relaxed(int *from) { return __atomic_load_n(from, __ATOMIC_RELAXED); }

// CHECK-LABEL: @onStack(
// CHECK: alloca i8, i64 %{{.*}}, align 16
// CHECK: load i64, {{.*}}@__warpfold_zero_
// CHECK: call void @__warpfold_stack_room()
// REMARK-DAG: [WF264]
void onStack(long bytes, void (*use)(void *)) { use(__builtin_alloca(bytes)); }

// CHECK-LABEL: @wide(
// CHECK: call double @__warpfold_wide_to_double(
// REMARK-DAG: [WF265]
double wide(__int128 *number) { return *number; }
}

// CHECK-LABEL: define internal void @__warpfold_stack_room(
// CHECK-NEXT: alloca [10{{[2-9][0-9]}} x i8]
#pragma omp end declare target
