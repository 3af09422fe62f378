; With so low a limit, LLVM finds every function too large.
; RUN: %opt -passes='hone-inline-large,cgscc(inline)' -inline-threshold=-100000 %s | FileCheck %s
; RUN: %opt -inline-threshold=-100000 -passes='cgscc(inline)' %s | FileCheck %s --check-prefix=WITHOUT

; CHECK-LABEL: @kernel(
; CHECK-NEXT: load float, ptr %p
; CHECK-NEXT: call float @reads(ptr %p)
; CHECK-NEXT: call float @recurses(ptr %p)
; WITHOUT-LABEL: @kernel(
; WITHOUT-NEXT: call float @reads(ptr %p)
define ptx_kernel void @kernel(ptr %p) {
  call float @reads(ptr %p)
  call float @reads(ptr %p) noinline
  call float @recurses(ptr %p)
  ret void
}

; CHECK-LABEL: define float @recurses(
; CHECK-NEXT: call float @reads(ptr %p)
define float @recurses(ptr %p) {
  call float @reads(ptr %p)
  %x = call float @recurses(ptr %p)
  ret float %x
}

define float @reads(ptr %p) {
  %x = load float, ptr %p
  ret float %x
}
