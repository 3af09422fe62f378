; RUN: %opt -passes=hone-copy-written-parameters,sroa,hone-fold-facts %s | FileCheck %s

; CHECK: @kernel(i32 %n, ptr nonnull align 16 %a, i64 range(i64 0, 2147483648) %step,
; CHECK: %thread = call range(i32 0, 128) i32
; CHECK: call void @use(i32 500, i32 128, i32 %thread, i32 7, i32 1)
define ptx_kernel void @kernel(i32 %n, ptr %a, i64 %step, ptr byval({i32, i32}) %fields) {
  %width = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %second = getelementptr i8, ptr %fields, i64 4
  %launched = load i32, ptr %second
  store i32 1, ptr %second
  %overwritten = load i32, ptr %second
  call void @use(i32 %n, i32 %width, i32 %thread, i32 %launched, i32 %overwritten)
  ret void
}

; CHECK-LABEL: @not_a_kernel
; CHECK-NEXT: ret i32 %n
define i32 @not_a_kernel(i32 %n) {
  ret i32 %n
}

declare void @use(i32, i32, i32, i32, i32)

!hone.facts = !{!0, !1, !2, !3, !4}
!0 = !{!"parameter", i64 0, i64 0, i64 4, !"equals", i64 500, !"none", i64 0}
!1 = !{!"parameter", i64 1, i64 0, i64 8, !"aligned", i64 16, !"none", i64 0}
!2 = !{!"parameter", i64 2, i64 0, i64 8, !"below", i64 2147483648, !"none", i64 0}
!3 = !{!"parameter", i64 3, i64 4, i64 4, !"equals", i64 7, !"none", i64 0}
!4 = !{!"block", i64 0, i64 0, i64 4, !"equals", i64 128, !"none", i64 0}
