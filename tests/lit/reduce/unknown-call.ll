; A reduction of a runtime that the plugin does not know is left alone, with a warning that names the function.
; RUN: opt -S < %s > %t.ll
; RUN: %opt -passes=warpfold -S < %t.ll 2>%t.err | diff %t.ll -
; RUN: FileCheck %s < %t.err
; CHECK: warning: {{.*}}'__kmpc_gpu_future_reduce_nowait' is not a function of LLVM {{.*}} (in 'sum(int*)') [WF157]

target triple = "nvptx64-nvidia-cuda"

declare i32 @__kmpc_gpu_future_reduce_nowait(ptr)

define i32 @_Z3sumPi(ptr %list) {
  %result = call i32 @__kmpc_gpu_future_reduce_nowait(ptr %list)
  ret i32 %result
}
