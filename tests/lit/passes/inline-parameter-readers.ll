; RUN: %opt -passes=hone-inline-parameter-readers %s | FileCheck %s

; CHECK-LABEL: @kernel(
; CHECK-NOT: call
; CHECK: load float, ptr %large
; CHECK-NEXT: call float @reads(ptr %small)
; CHECK-NEXT: call float @reads(ptr %large)
; CHECK-NEXT: call void @writes(ptr %large)
define ptx_kernel void @kernel(ptr byval([64 x float]) %large, ptr byval([2 x float]) %small) {
  call float @reads(ptr %large)
  call float @reads(ptr %small)
  call float @reads(ptr %large) noinline
  call void @writes(ptr %large)
  ret void
}

define float @reads(ptr readonly %p) {
  %x = load float, ptr %p
  ret float %x
}

define void @writes(ptr %p) {
  store float 0.0, ptr %p
  ret void
}
