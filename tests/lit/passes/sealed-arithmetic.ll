; The arguments are inlined after sealing, as a variant's facts are folded after it.
; RUN: %opt -passes='function(hone-seal-arithmetic),always-inline,function(hone-fold-sealed,instcombine<no-verify-fixpoint>,hone-unseal-arithmetic),globaldce' %s | FileCheck %s --implicit-check-not=hone.sealed

define internal float @multiply(float %a, float %b) alwaysinline {
  %r = fmul nnan float %a, %b
  ret float %r
}
define internal float @sine(float %a) alwaysinline {
  %r = call float @llvm.nvvm.sin.approx.f(float %a)
  ret float %r
}
define internal i32 @divide(i32 %a, i32 %b) alwaysinline {
  %r = sdiv i32 %a, %b
  ret i32 %r
}
define internal i32 @shift(i32 %a, i32 %b) alwaysinline {
  %r = shl i32 %a, %b
  ret i32 %r
}

; CHECK-LABEL: @exact_constants
; CHECK-NEXT: ret float 6.0
define float @exact_constants() {
  %r = call float @multiply(float 2.0, float 3.0)
  ret float %r
}

; CHECK-LABEL: @times_one
; CHECK: xor i32 1065353216
; CHECK: fmul float %x,
define float @times_one(float %x) {
  %r = call float @multiply(float %x, float 1.0)
  ret float %r
}

; CHECK-LABEL: @makes_nan
; CHECK: xor
; CHECK: fmul float %
define float @makes_nan() {
  %r = call float @multiply(float 0.0, float 0x7FF0000000000000)
  ret float %r
}

; CHECK-LABEL: @makes_denormal
; CHECK: fmul float %
define float @makes_denormal() {
  %r = call float @multiply(float 0x3810000000000000, float 0.25)
  ret float %r
}

; CHECK-LABEL: @approximate
; CHECK: @llvm.nvvm.sin.approx.f(float %
define float @approximate() {
  %r = call float @sine(float 0.5)
  ret float %r
}

; CHECK-LABEL: @by_twelve
; CHECK-NEXT: sdiv i32 %x, 12
define i32 @by_twelve(i32 %x) {
  %r = call i32 @divide(i32 %x, i32 12)
  ret i32 %r
}

; CHECK-LABEL: @by_zero
; CHECK: sdiv i32 %x, %
define i32 @by_zero(i32 %x) {
  %r = call i32 @divide(i32 %x, i32 0)
  ret i32 %r
}

; CHECK-LABEL: @past_the_width
; CHECK: ret i32 0
define i32 @past_the_width(i32 %x) {
  %r = call i32 @shift(i32 %x, i32 32)
  ret i32 %r
}

; CHECK-LABEL: @unknown_amount
; CHECK-NEXT: asm "shl.b32
define i32 @unknown_amount(i32 %x, i32 %k) {
  %r = call i32 @shift(i32 %x, i32 %k)
  ret i32 %r
}
