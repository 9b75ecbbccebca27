; Arithmetic that the device lacks is an error, once for each function. Moving such a value is not.
; RUN: not %opt -passes=warpfold-legalize -disable-output %s 2>&1 | FileCheck %s --implicit-check-not=WF266
; CHECK: in function computes {{.*}} no arithmetic on long double or __float128{{.*}} [WF266]

target triple = "nvptx64-nvidia-cuda"

; The runtime has brought the flag of LTO. Without LTO, the back end also gets the functions that no kernel reaches.
@__omp_rtl_device_environment = weak addrspace(4) global i64 undef
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"EnableSplitLTOUnit", i32 1}

define void @moves(ptr %from, ptr %to) {
  %value = load fp128, ptr %from
  store fp128 %value, ptr %to
  ret void
}

define double @computes(fp128 %x) {
  %square = fmul fp128 %x, %x
  %short = fptrunc fp128 %square to double
  ret double %short
}
