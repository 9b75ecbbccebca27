; A call tests for the module's vtables and keeps the indirect call for the rest.
; RUN: %opt -passes=warpfold-virtual -pass-remarks=warpfold -pass-remarks-missed=warpfold -S %s -o %t.ll 2> %t.remarks
; RUN: FileCheck %s < %t.ll
; RUN: FileCheck %s --check-prefix=REMARK < %t.remarks
; RUN: %opt -passes=warpfold-virtual -warpfold-devirtualize=false -S %s | FileCheck %s --check-prefix=OFF
; OFF-NOT: icmp eq ptr %vtable

target triple = "nvptx64-nvidia-cuda"

@_ZTV4Base = constant { [5 x ptr] } { [5 x ptr] [ptr null, ptr null, ptr @__cxa_pure_virtual, ptr @__cxa_pure_virtual, ptr @__cxa_pure_virtual] }
@_ZTV1A = constant { [5 x ptr] } { [5 x ptr] [ptr null, ptr null, ptr @_ZN1A3getEv, ptr @_ZN1A4syncEv, ptr @_ZN1A5smallEv] }
@_ZTV1B = constant { [3 x ptr] } { [3 x ptr] [ptr null, ptr null, ptr @_ZN1A3getEv] }
@_ZTV1C = constant { [3 x ptr], [3 x ptr] } { [3 x ptr] [ptr null, ptr null, ptr @_ZN1C5otherEv], [3 x ptr] [ptr inttoptr (i64 -8 to ptr), ptr null, ptr @_ZThn8_N1C3getEv] }
; The linker may replace this one.
@_ZTV4Weak = weak constant { [3 x ptr] } { [3 x ptr] [ptr null, ptr null, ptr @_ZN4Weak3getEv] }

declare void @__cxa_pure_virtual()
declare i32 @_ZN1A3getEv(ptr)
declare i32 @_ZN4Weak3getEv(ptr)
declare i32 @_ZThn8_N1C3getEv(ptr)
declare float @_ZN1C5otherEv(ptr)
declare i8 @_ZN1A5smallEv(ptr dereferenceable(8))
declare void @llvm.nvvm.bar.warp.sync(i32)

define void @_ZN1A4syncEv(ptr %this) convergent {
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  ret void
}

; REMARK: virtual call tests for 'A::get()', 'non-virtual thunk to C::get()', and stays indirect for others [WF203]
; CHECK-LABEL: @open(
; CHECK:      [[A:%.*]] = icmp eq ptr %vtable, {{.*}}@_ZTV1A, i64 16)
; CHECK-NEXT: [[B:%.*]] = icmp eq ptr %vtable, {{.*}}@_ZTV1B, i64 16)
; CHECK-NEXT: [[AB:%.*]] = or i1 [[A]], [[B]]
; CHECK-NEXT: [[C:%.*]] = icmp eq ptr %vtable, {{.*}}@_ZTV1C, i64 40)
; CHECK-NEXT: [[KNOWN:%.*]] = or i1 [[AB]], [[C]]
; CHECK-NEXT: br i1 [[KNOWN]], label %[[DIRECT:.*]], label %[[INDIRECT:.*]]
; CHECK:      [[DIRECT]]:
; CHECK-NEXT: br i1 [[AB]], label %[[FIRST:.*]], label %[[SECOND:.*]]
; CHECK:      [[FIRST]]:
; CHECK-NEXT: call i32 @_ZN1A3getEv(ptr %object)
; CHECK:      [[SECOND]]:
; CHECK-NEXT: call i32 @_ZThn8_N1C3getEv(ptr %object)
; CHECK:      [[INDIRECT]]:
; CHECK-NEXT: [[METHOD:%.*]] = load ptr, ptr %vtable
; CHECK-NEXT: call i32 [[METHOD]](ptr %object)
; CHECK:      [[RESULT:%.*]] = phi i32
; CHECK-NEXT: ret i32 [[RESULT]]
define i32 @open(ptr %object) {
  %vtable = load ptr, ptr %object
  %method = load ptr, ptr %vtable
  %result = call i32 %method(ptr %object)
  ret i32 %result
}

; REMARK: virtual call made direct: {{.*}}'A::get()'{{.*}} [WF202]
; CHECK-LABEL: @closed(
; CHECK-NOT: call i32 %
; CHECK: call i32 @_ZN1A3getEv(
; CHECK-NOT: call i32 %
; CHECK: ret i32
define i32 @closed(ptr %object, i1 %which) {
  %vtable = select i1 %which, ptr getelementptr (i8, ptr @_ZTV1A, i64 16), ptr getelementptr (i8, ptr @_ZTV1B, i64 16)
  %method = load ptr, ptr %vtable
  %result = call i32 %method(ptr %object)
  ret i32 %result
}

; This could be a table of the program's own, which the store changes. The indirect call keeps the earlier load.
; CHECK-LABEL: @table_may_change(
; CHECK: call i32 %method(
define i32 @table_may_change(ptr %object, ptr %slot) {
  %vtable = load ptr, ptr %object
  %method = load ptr, ptr %vtable
  store ptr null, ptr %slot
  %result = call i32 %method(ptr %object)
  ret i32 %result
}

; REMARK: virtual call stays indirect: 'A::sync()' may synchronise threads [WF205]
; REMARK: virtual call stays indirect: no vtable in this file has a method for it [WF205]
; REMARK: virtual call stays indirect: no vtable in this file has a method for it [WF205]
; CHECK-LABEL: @declined(
; CHECK-NOT: icmp
define void @declined(ptr %object) convergent {
  %vtable = load ptr, ptr %object
  %slot1 = getelementptr ptr, ptr %vtable, i64 1
  %synchronises = load ptr, ptr %slot1
  call void %synchronises(ptr %object) convergent
  %other_type = load ptr, ptr %vtable
  call double %other_type(ptr %object)
  %slot2 = getelementptr ptr, ptr %vtable, i64 2
  %larger_class = load ptr, ptr %slot2
  call i8 %larger_class(ptr dereferenceable(16) %object)
  ret void
}

; REMARK: virtual call stays indirect: it must stay a tail call [WF205]
; CHECK-LABEL: @tail(
; CHECK-NOT: icmp
define i32 @tail(ptr %object) {
  %vtable = load ptr, ptr %object
  %method = load ptr, ptr %vtable
  %result = musttail call i32 %method(ptr %object)
  ret i32 %result
}

; REMARK: virtual call stays indirect: the function is not optimised [WF205]
; CHECK-LABEL: @debug(
; CHECK-NOT: icmp
define i32 @debug(ptr %object) noinline optnone {
  %vtable = load ptr, ptr %object
  %method = load ptr, ptr %vtable
  %result = call i32 %method(ptr %object)
  ret i32 %result
}

; REMARK-NOT: virtual call
; CHECK-LABEL: @callback(
; CHECK-NOT: icmp
; CHECK: ret i32
define i32 @callback(ptr %holder, ptr %argument) {
  %table = load ptr, ptr %holder
  %function = load ptr, ptr %table
  %result = call i32 %function(ptr %argument)
  ret i32 %result
}
