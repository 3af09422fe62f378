; RUN: %opt -passes=hone-allow-fusion,hone-fuse-multiply-add %s | FileCheck %s

; CHECK-LABEL: @left_product
; CHECK-NEXT: %q = fmul
; CHECK-NEXT: [[N:%.*]] = fneg float %q
; CHECK-NEXT: call float @llvm.fma.f32(float %a, float %b, float [[N]])
define float @left_product(float %a, float %b, float %c, float %d) {
  %p = fmul float %a, %b
  %q = fmul float %c, %d
  %s = fsub float %p, %q
  ret float %s
}

; CHECK-LABEL: @subtracted_product
; CHECK-NEXT: [[N:%.*]] = fneg double %a
; CHECK-NEXT: call double @llvm.fma.f64(double [[N]], double %b, double %c)
define double @subtracted_product(double %a, double %b, double %c) {
  %p = fmul double %a, %b
  %s = fsub double %c, %p
  ret double %s
}

; CHECK-LABEL: @product_is_kept
; CHECK-NOT: call
; CHECK: ret
define float @product_is_kept(float %a, float %b, float %c, ptr %out) {
  %p = fmul float %a, %b
  store float %p, ptr %out
  %s = fadd float %p, %c
  ret float %s
}
