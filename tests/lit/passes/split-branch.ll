; RUN: %opt -passes='hone-split-branches<branch>,adce,simplifycfg' %s | FileCheck %s
; RUN: %opt -passes='hone-split-branches<list>,sroa,adce,simplifycfg' %s | FileCheck %s --check-prefix=LIST

; CHECK-LABEL: @kernel(
; CHECK: store i32 1, ptr %entry.of.log
; CHECK-NOT: fmul
; CHECK: store float 0.0
; CHECK-LABEL: @kernel.heavy(
; CHECK-NOT: store i32
; CHECK: load i32, ptr %flag
; CHECK-NOT: store float
; CHECK: fmul

; LIST-LABEL: @kernel(
; LIST: atomicrmw add
; LIST-LABEL: @kernel.heavy(
; LIST-NOT: load i32, ptr %flag
; LIST: fmul
; LIST: "hone-grid.x"="resident grid.x grid.y * grid.z * min"
; LIST: !{!"grid.x 1 ==", !"threads that differ in an index it never reads
define ptx_kernel void @kernel(ptr %mask, ptr %out, ptr %log) {
entry:
  %i = call range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %entry.of.log = getelementptr i32, ptr %log, i32 %i
  store i32 1, ptr %entry.of.log
  %flag = getelementptr i32, ptr %mask, i32 %i
  %set = load i32, ptr %flag, !invariant.load !{}
  %place = getelementptr <64 x float>, ptr %out, i32 %i
  %isHeavy = icmp ne i32 %set, 0
  br i1 %isHeavy, label %heavy, label %light
heavy:
  %many = load <64 x float>, ptr %place
  %squares = fmul <64 x float> %many, %many
  store <64 x float> %squares, ptr %place
  ret void
light:
  store float 0.0, ptr %place
  ret void
}

!hone.facts = !{!0, !1, !2}
!0 = !{!"parameter", i64 0, i64 0, i64 8, !"unknown", i64 0, !"read", i64 0}
!1 = !{!"parameter", i64 1, i64 0, i64 8, !"unknown", i64 0, !"write", i64 1}
!2 = !{!"parameter", i64 2, i64 0, i64 8, !"unknown", i64 0, !"write", i64 2}
