// The runtime is linked in once, as mergeable hidden functions, and the module's own options stay as they are.
// REQUIRES: llvm19+
// RUN: %omp -nogpulib --offload-host-only -fno-pic -O1 -g -Xclang -disable-llvm-passes -S -emit-llvm %s -o %t.ll
// RUN: %opt -passes=warpfold-launch,verify -S %t.ll -o %t.once.ll
// RUN: FileCheck %s --implicit-check-not="PIC Level" < %t.once.ll
// RUN: %opt -passes=warpfold-launch,warpfold-launch -S %t.ll | diff - %t.once.ll

// Optimised IR is still valid afterwards.
// RUN: opt -O2 %t.ll | %opt -passes=warpfold-launch,verify -disable-output

// Another host, a launch function of another type and the off switch each leave the module alone.
// RUN: sed 's/^target triple.*/target triple = "s390x-ibm-linux"/' %t.ll > %t.other.ll
// RUN: %opt -passes=warpfold-launch -pass-remarks-missed=warpfold -S %t.other.ll 2>%t.err | not grep __warpfold
// RUN: FileCheck %s --check-prefix=OTHER < %t.err
// RUN: sed '/@__tgt_target_kernel(/s/i64/i32/' %t.ll | %opt -passes=warpfold-launch -S | not grep __warpfold
// RUN: %opt -passes=warpfold -warpfold-launch=false -S %t.ll | not grep __warpfold

// CHECK: call void @__warpfold_prepare_v3(
// CHECK: [[FAILED:%[0-9]+]] = call i32 @__tgt_target_kernel(
// CHECK-NEXT: call void @__warpfold_finish_v3({{.*}}, i32 [[FAILED]])
// CHECK: call void @__warpfold_prepare_v3(
// CHECK: define linkonce_odr hidden {{.*}}void @__warpfold_prepare_v3({{.*}} comdat
// CHECK: define linkonce_odr hidden {{.*}}void @__warpfold_finish_v3({{.*}} comdat
// OTHER: launch left as it is: this plugin's host runtime is built for {{.*}} [WF453]

int twice(int n) {
  int s = 0;
#pragma omp target teams distribute parallel for reduction(+ : s)
  for (int i = 0; i < n; i++)
    s += i;
#pragma omp target teams distribute parallel for reduction(max : s)
  for (int i = 0; i < n; i++)
    s = s > i ? s : i;
  return s;
}
