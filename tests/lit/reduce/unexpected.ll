; Valid IR that only looks like a reduction: nothing changes, and each call gets a reason.
; REQUIRES: llvm19+
; RUN: opt -S < %s > %t.ll
; RUN: %opt -passes=warpfold -pass-remarks-missed=warpfold -S < %t.ll 2>%t.err | diff %t.ll -
; RUN: FileCheck %s < %t.err

target triple = "nvptx64-nvidia-cuda"

declare i32 @__kmpc_nvptx_parallel_reduce_nowait_v2(ptr, i64, ptr, ptr, ptr)
declare i64 @__kmpc_nvptx_teams_reduce_nowait_v2(ptr, double)
declare void @declared(ptr)

; CHECK: across teams left as it is: the runtime function has an unknown signature [WF151]
; CHECK: warning: {{.*}}wrong_signature{{.*}} [WF152]
define i64 @wrong_signature() {
  %result = call i64 @__kmpc_nvptx_teams_reduce_nowait_v2(ptr null, double 1.0)
  ret i64 %result
}

; CHECK: left as it is: the runtime function has an unknown signature
define void @mismatched_call() {
  call void @__kmpc_nvptx_parallel_reduce_nowait_v2()
  ret void
}

; CHECK: left as it is: a callback is not a known function
define i32 @indirect_callback(ptr %list, ptr %callback) {
  %result = call i32 @__kmpc_nvptx_parallel_reduce_nowait_v2(ptr null, i64 8, ptr %list, ptr %callback, ptr null)
  ret i32 %result
}

; Clang's code is right for a single number, so this one has no warning.
; CHECK: left as it is: the code is not as clang emits it
; CHECK-NOT: warning
define i32 @callback_without_body() {
  %private = alloca double
  %list = alloca [1 x ptr]
  store ptr %private, ptr %list
  %result = call i32 @__kmpc_nvptx_parallel_reduce_nowait_v2(ptr null, i64 8, ptr %list, ptr @declared, ptr @declared)
  ret i32 %result
}

define ptr @address_taken() {
  ret ptr @__kmpc_nvptx_parallel_reduce_nowait_v2
}
