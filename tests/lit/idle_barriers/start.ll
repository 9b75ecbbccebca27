; Only a barrier that every thread reaches before it has touched memory is removed.
; REQUIRES: llvm19
; RUN: %opt -passes=warpfold-idle-barriers -pass-remarks=warpfold -S %s 2>%t | FileCheck %s --implicit-check-not=barrier0
; RUN: grep -c WF140 %t | grep -x 2
; RUN: %opt -passes=warpfold-idle-barriers -warpfold-idle-barriers=false -S %s | grep -c 'call.*barrier0' | grep -x 9
target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: @__omp_offloading_plain(
define void @__omp_offloading_plain(ptr %to, i32 %x) {
  call void @llvm.nvvm.barrier0()
  %twice = add i32 %x, %x
  call void @llvm.nvvm.barrier0()
  store i32 %twice, ptr %to
  ret void
}

; CHECK-LABEL: @__omp_offloading_writes(
; CHECK-NEXT: store
; CHECK-NEXT: barrier0
define void @__omp_offloading_writes(ptr %to) {
  call void @llvm.nvvm.barrier0()
  store i32 1, ptr %to
  call void @llvm.nvvm.barrier0()
  ret void
}

; Another thread's later store must not overtake the load.
; CHECK-LABEL: @__omp_offloading_reads(
; CHECK: barrier0
define void @__omp_offloading_reads(ptr %at) {
  %old = load i32, ptr %at
  call void @llvm.nvvm.barrier0()
  %new = add i32 %old, 1
  store i32 %new, ptr %at
  ret void
}

; CHECK-LABEL: @__omp_offloading_calls(
; CHECK: barrier0
define void @__omp_offloading_calls(ptr %at) {
  %old = call i32 @peek(ptr %at)
  call void @llvm.nvvm.barrier0()
  store i32 %old, ptr %at
  ret void
}

; CHECK-LABEL: @__omp_offloading_repeats(
; CHECK-COUNT-2: barrier0
define void @__omp_offloading_repeats(ptr %to) {
  br label %again
again:
  call void @llvm.nvvm.barrier0()
  store i32 1, ptr %to
  call void @llvm.nvvm.barrier0()
  br label %again
}

; Its caller may have written.
; CHECK-LABEL: @helper(
; CHECK: barrier0
define void @helper() {
  call void @llvm.nvvm.barrier0()
  ret void
}

; CHECK: declare void @llvm.nvvm.barrier0
declare void @llvm.nvvm.barrier0()
declare i32 @peek(ptr) memory(read)
