; RUN: %opt -passes=hone-bypass-division %s | FileCheck %s --check-prefix=BYPASS
; RUN: %opt -passes=hone-divide-by-reciprocal %s | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

; BYPASS-LABEL: @wide
; BYPASS-DAG: udiv i32
; BYPASS-DAG: udiv i64 %n, %d
; BYPASS: phi i64
define i64 @wide(i64 %n, i64 %d) {
  %q = udiv i64 %n, %d
  ret i64 %q
}

; BYPASS-LABEL: @wide_by_constant
; BYPASS-NEXT: udiv i64 %n, 7
; BYPASS-NEXT: ret
define i64 @wide_by_constant(i64 %n) {
  %q = udiv i64 %n, 7
  ret i64 %q
}

; The quotient and the remainder share one reciprocal, which is made before the loop.
; CHECK-LABEL: @in_loop
; CHECK: call float @llvm.nvvm.rcp.approx
; CHECK: {{^}}loop:
; CHECK-NOT: {{rcp|udiv|urem}}
; CHECK: call i32 @llvm.nvvm.mulhi.ui(i32 %n,
; CHECK-NOT: {{rcp|udiv|urem}}
; CHECK: ret void
define void @in_loop(ptr %p, i32 %d) {
entry:
  br label %loop
loop:
  %n = load volatile i32, ptr %p
  %q = udiv i32 %n, %d
  %r = urem i32 %n, %d
  %same = icmp eq i32 %q, %r
  br i1 %same, label %done, label %loop
done:
  ret void
}

; ptxas does as well for one unsigned division, and better for a constant.
; CHECK-LABEL: @left_to_ptxas
; CHECK-NEXT: udiv i32 %n, %d
; CHECK-NEXT: sdiv i32 %q, 7
define i32 @left_to_ptxas(i32 %n, i32 %d) {
  %q = udiv i32 %n, %d
  %result = sdiv i32 %q, 7
  ret i32 %result
}
