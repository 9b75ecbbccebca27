; After inlining, an address that the launch has passed needs no test. One from memory or from a caller still does.
; RUN: %opt -passes=warpfold-protect-late -pass-remarks=warpfold -S %s 2>%t.remarks | FileCheck %s
; RUN: grep -c WF545 %t.remarks | grep -x 1
target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: @__omp_offloading_kernel(
; CHECK: store i1 false
; CHECK: isspacep.local(ptr %loaded)
define void @__omp_offloading_kernel(ptr %passed, i64 %index) {
  %element = getelementptr i32, ptr %passed, i64 %index
  %first = call i1 @llvm.nvvm.isspacep.local(ptr %element)
  store i1 %first, ptr %passed
  %loaded = load ptr, ptr %element
  %second = call i1 @llvm.nvvm.isspacep.local(ptr %loaded)
  store i1 %second, ptr %passed
  ret void
}

; CHECK-LABEL: @helper(
; CHECK: isspacep.local(ptr %given)
define i1 @helper(ptr %given) {
  %answer = call i1 @llvm.nvvm.isspacep.local(ptr %given)
  ret i1 %answer
}

declare i1 @llvm.nvvm.isspacep.local(ptr)

!llvm.module.flags = !{!0}
!0 = !{i32 7, !"openmp-device", i32 51}
