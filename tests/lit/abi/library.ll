; Only known functions that are missing are supplied, and so that a real definition wins.
; RUN: %opt -passes=warpfold-abi -pass-remarks=warpfold -pass-remarks-missed=warpfold -S < %s > %t.ll 2> %t.remarks
; RUN: FileCheck %s --implicit-check-not=strlen --implicit-check-not=__cxa_guard < %t.ll
; RUN: FileCheck %s --check-prefix=REMARK < %t.remarks
; RUN: %opt -passes=warpfold-abi,warpfold-abi -S < %s | diff - %t.ll
; RUN: %opt -passes=warpfold -warpfold-abi=false -S < %s | diff - <(opt -S < %s)
; RUN: %opt -passes=warpfold -warpfold-repair-library=false -S < %s | diff - <(opt -S < %s)

target triple = "nvptx64-nvidia-cuda"

; CHECK-DAG: define linkonce {{.*}}void @abort()
; REMARK-DAG: supplied a device definition of 'abort', which prints a message and traps [WF251]
declare void @abort()

; The supplied sized form calls the program's own operator delete.
; CHECK-DAG: define linkonce {{.*}}void @_ZdlPvm(
; CHECK-DAG: call void @_ZdlPv(
; CHECK-DAG: define void @_ZdlPv(ptr %own)
; REMARK-DAG: supplied a device definition of 'operator delete(void*, unsigned long)' [WF251]
declare void @_ZdlPvm(ptr, i64)
define void @_ZdlPv(ptr %own) {
  ret void
}

; CHECK-DAG: declare void @fopen()
; CHECK-DAG: declare void @_ZSt15__throw_unknownv()
declare void @fopen()
declare void @_ZSt15__throw_unknownv()

; CHECK-DAG: declare float @exit(float)
; REMARK-DAG: did not supply 'exit': it is declared with an unexpected type [WF252]
declare float @exit(float)

; CHECK-DAG: declare extern_weak void @_ZSt9terminatev()
declare extern_weak void @_ZSt9terminatev()

define void @user(ptr %block) {
  call void @abort()
  call void @_ZdlPvm(ptr %block, i64 8)
  call void @fopen()
  call void @_ZSt15__throw_unknownv()
  call float @exit(float 0.0)
  call void @_ZSt9terminatev()
  ret void
}
