; The check that optimised code inlines before each access: the fast path of `calls::resolve`.
; `lower/mod.rs` fills in the upper-case words.

define i64 @warpfold.resolve(i64 %address, i64 %size, i64 %how, i64 %site) alwaysinline {
  %upper = lshr i64 %address, 32
  %number = call i64 @llvm.umin.i64(i64 %upper, i64 LAST_SEGMENT)
  %length.at = getelementptr { i64, i64 }, ptr inttoptr (i64 TABLE to ptr), i64 %number, i32 1
  %length = load i64, ptr %length.at, !tbaa !2
  %offset = and i64 %address, 4294967295
  %end = add i64 %offset, %size
  %inside = icmp ule i64 %end, %length
  br i1 %inside, label %alignment, label %bad

alignment:
  %mask = and i64 %how, 255
  %stray = and i64 %address, %mask
  %aligned = icmp eq i64 %stray, 0
  br i1 %aligned, label %good, label %bad

good:
  %base.at = getelementptr { i64, i64 }, ptr inttoptr (i64 TABLE to ptr), i64 %number, i32 0
  %base = load i64, ptr %base.at, !tbaa !2
  %host = add i64 %base, %offset
  ret i64 %host

bad:
  call void inttoptr (i64 BAD_ACCESS to ptr)(i64 %address, i64 %size, i64 %how, i64 %site) cold noreturn
  unreachable
}

!0 = !{!"warpfold"}
!1 = !{!"machine", !0, i64 0}
!2 = !{!1, !1, i64 0}
