; The smallest site: the call is replaced, the fold stays, and the callbacks go.
; REQUIRES: llvm19+
; RUN: %opt -passes=warpfold-reduce -warpfold-verify-each -S %s \
; RUN:   | FileCheck %s --implicit-check-not=@shuffle --implicit-check-not=nowait

target triple = "nvptx64-nvidia-cuda"

declare i32 @__kmpc_nvptx_parallel_reduce_nowait_v2(ptr, i64, ptr, ptr, ptr)

define internal void @reduction_func(ptr %into, ptr %from) {
  %a = load ptr, ptr %into
  %b = load ptr, ptr %from
  %x = load i16, ptr %a
  %y = load i16, ptr %b
  %sum = add i16 %x, %y
  store i16 %sum, ptr %a
  ret void
}

define internal void @shuffle(ptr %list) {
  %remote.list = alloca [1 x ptr]
  %remote = alloca i16
  call void @reduction_func(ptr %list, ptr %remote.list)
  ret void
}

; CHECK-LABEL: define void @region(
; CHECK: [[FOLDS:%.*]] = call i32 @__warpfold_reduce_bytes(ptr %list)
; CHECK-NEXT: icmp eq i32 [[FOLDS]], 1
; CHECK: store i16 %total, ptr %original
define void @region(ptr %original) {
  %private = alloca i16
  %list = alloca [1 x ptr]
  store i16 1, ptr %private
  store ptr %private, ptr %list
  %result = call i32 @__kmpc_nvptx_parallel_reduce_nowait_v2(ptr null, i64 2, ptr %list, ptr @shuffle, ptr @shuffle)
  %folds = icmp eq i32 %result, 1
  br i1 %folds, label %fold, label %after
fold:
  %total = load i16, ptr %private
  store i16 %total, ptr %original
  br label %after
after:
  ret void
}

; CHECK-LABEL: define internal void @__warpfold_shuffle(
; CHECK: load i16, ptr %{{[0-9]+}}, align 2
; CHECK: call i32 @llvm.nvvm.shfl.sync.down.i32(
; CHECK: store i16 %{{[0-9]+}}, ptr %{{[0-9]+}}, align 2
