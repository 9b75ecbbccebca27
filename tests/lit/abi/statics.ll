; Both forms of a static's guard end up locked, and in a form that the back end takes.
; RUN: %opt -passes=warpfold-abi -pass-remarks=warpfold -S < %s > %t.ll 2> %t.remarks
; RUN: FileCheck %s < %t.ll
; RUN: FileCheck %s --check-prefix=REMARK < %t.remarks
; RUN: %opt -passes=warpfold-abi,warpfold-abi -S < %s 2> /dev/null | diff - %t.ll
; RUN: llc -mcpu=sm_90 %t.ll -o %t.ptx && %ptxas -c %t.ptx -o %t.cubin

; Each repair has its own switch. A lock that is added links even with the library off.
; RUN: %opt -passes=warpfold-abi -warpfold-repair-static-locks=false -S < %s | FileCheck %s --check-prefix=NO-LOCK
; RUN: %opt -passes=warpfold-abi -warpfold-repair-static-loads=false -S < %s | FileCheck %s --check-prefix=NO-LOAD
; RUN: %opt -passes=warpfold-abi -warpfold-repair-library=false -S < %s | grep 'define .*@__cxa_guard_acquire'
; NO-LOCK: %flag = load i8, ptr @_ZGVZ8unlockedvE1x
; NO-LOCK: %flag = load volatile i8, ptr @_ZGVZ3oldvE1x
; NO-LOAD: call i32 @__cxa_guard_acquire(ptr @_ZGVZ8unlockedvE1x)
; NO-LOAD: %flag = load atomic i8, ptr @_ZGVZ3oldvE1x acquire

target triple = "nvptx64-nvidia-cuda"

; CHECK: @_ZGVZ8unlockedvE1x = internal global i64 0, align 8
@_ZGVZ8unlockedvE1x = internal global i8 0
@_ZGVZ3oldvE1x = internal global i64 0

declare void @construct()
declare i32 @__cxa_guard_acquire(ptr)
declare void @__cxa_guard_release(ptr)

; REMARK: static 'unlocked()::x' is constructed by one thread while the others wait [WF254]
; CHECK-LABEL: @unlocked(
; CHECK:      %flag = load {{volatile|atomic}} i8, ptr @_ZGVZ8unlockedvE1x
; CHECK:      br i1 %first, label %[[LOCK:.*]], label %done
; CHECK:      [[LOCK]]:
; CHECK-NEXT: call i32 @__cxa_guard_acquire(ptr @_ZGVZ8unlockedvE1x)
; CHECK:      call void @construct()
; CHECK-NEXT: call void @__cxa_guard_release(ptr @_ZGVZ8unlockedvE1x)
; CHECK-NEXT: br label %done
define void @unlocked() "target-cpu"="sm_90" {
  %flag = load i8, ptr @_ZGVZ8unlockedvE1x
  %first = icmp eq i8 %flag, 0
  br i1 %first, label %construct, label %done
construct:
  call void @construct()
  store i8 1, ptr @_ZGVZ8unlockedvE1x
  br label %done
done:
  ret void
}

; REMARK: warning: {{.*}}before sm_70, threads of one warp that race to construct 'old()::x' can deadlock (in 'old') [WF255]
; CHECK-LABEL: @old(
; CHECK-NEXT: %flag = load volatile i8, ptr @_ZGVZ3oldvE1x
; CHECK-NEXT: call void @llvm.nvvm.membar.gl()
define void @old() "target-cpu"="sm_60" {
  %flag = load atomic i8, ptr @_ZGVZ3oldvE1x acquire, align 8
  %first = icmp eq i8 %flag, 0
  br i1 %first, label %lock, label %done
lock:
  %won = call i32 @__cxa_guard_acquire(ptr @_ZGVZ3oldvE1x)
  %mine = icmp ne i32 %won, 0
  br i1 %mine, label %construct, label %done
construct:
  call void @construct()
  call void @__cxa_guard_release(ptr @_ZGVZ3oldvE1x)
  br label %done
done:
  ret void
}
