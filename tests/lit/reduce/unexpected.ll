; Valid IR that only looks like a reduction: each call gets a reason, and is an error unless it reduces single numbers.
; REQUIRES: llvm19+
; RUN: split-file %s %t
; DEFINE: %{run} = %opt -passes=warpfold -pass-remarks-missed=warpfold -S
; RUN: cat %t/head %t/signature | not %{run} 2>&1 | FileCheck %s --check-prefixes=SIGNATURE,ERROR
; RUN: cat %t/head %t/mismatch | not %{run} 2>&1 | FileCheck %s --check-prefixes=SIGNATURE,ERROR
; RUN: cat %t/head %t/callback | not %{run} 2>&1 | FileCheck %s --check-prefixes=CALLBACK,ERROR
; RUN: cat %t/head %t/number | opt -S > %t/number.ll
; RUN: %{run} < %t/number.ll 2>%t/err | diff %t/number.ll -
; RUN: FileCheck %s --check-prefix=NUMBER < %t/err

; SIGNATURE: left as it is: the runtime function has an unknown signature [WF151]
; CALLBACK: left as it is: a callback is not a known function [WF151]
; ERROR: error: {{.*}} [WF152]
; NUMBER: left as it is: the code is not as clang emits it

;--- head
target triple = "nvptx64-nvidia-cuda"

declare i32 @__kmpc_nvptx_parallel_reduce_nowait_v2(ptr, i64, ptr, ptr, ptr)
declare i64 @__kmpc_nvptx_teams_reduce_nowait_v2(ptr, double)
declare void @declared(ptr)

define ptr @address_taken() {
  ret ptr @__kmpc_nvptx_parallel_reduce_nowait_v2
}

;--- signature
define i64 @wrong_signature() {
  %result = call i64 @__kmpc_nvptx_teams_reduce_nowait_v2(ptr null, double 1.0)
  ret i64 %result
}

;--- mismatch
define void @mismatched_call() {
  call void @__kmpc_nvptx_parallel_reduce_nowait_v2()
  ret void
}

;--- callback
define i32 @indirect_callback(ptr %list, ptr %callback) {
  %result = call i32 @__kmpc_nvptx_parallel_reduce_nowait_v2(ptr null, i64 8, ptr %list, ptr %callback, ptr null)
  ret i32 %result
}

;--- number
define i32 @callback_without_body() {
  %private = alloca double
  %list = alloca [1 x ptr]
  store ptr %private, ptr %list
  %result = call i32 @__kmpc_nvptx_parallel_reduce_nowait_v2(ptr null, i64 8, ptr %list, ptr @declared, ptr @declared)
  ret i32 %result
}
