// The path that cancellation would take goes round the reduction, and is removed.
// RUN: %omp_ir -O0 %s > %t.ll
// RUN: %opt -passes=warpfold-repair -pass-remarks=warpfold -S %t.ll 2>%t.err | FileCheck %s
// RUN: FileCheck %s --check-prefix=REMARK < %t.err
// REMARK: the path for cancellation is removed{{.*}} [WF501]
// CHECK: call i32 @__kmpc_cancel(
// CHECK-NEXT: icmp
// CHECK-NEXT: br label

// RUN: %opt -passes=warpfold-repair -warpfold-repair-cancel=false -S %t.ll | FileCheck %s --check-prefix=OFF
// OFF: call i32 @__kmpc_cancel(
// OFF-NEXT: icmp
// OFF-NEXT: br i1

void sum(int *x, int &total) {
#pragma omp target parallel for reduction(+ : total) is_device_ptr(x)
  for (int i = 0; i < 99; i++) {
    total += x[i];
#pragma omp cancel for if (x[i] < 0)
  }
}
