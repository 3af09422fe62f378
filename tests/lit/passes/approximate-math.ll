; RUN: %opt -passes=hone-approximate-math %s | FileCheck %s

; CHECK-LABEL: @fast
; CHECK: @llvm.nvvm.div.approx.ftz.f(float %a, float %b)
; CHECK: @llvm.nvvm.rcp.approx.ftz.f
; CHECK: fmul float {{.*}}, 2.500000e-01
define float @fast(float %a, float %b) "hone-division"="approx" "denormal-fp-math-f32"="preserve-sign" {
  %q = fdiv float %a, %b
  %r = fdiv float 1.0, %q
  %s = fdiv float %r, 4.0
  ret float %s
}

; CHECK-LABEL: @doubles_stay_precise
; CHECK-NEXT: fdiv double
define double @doubles_stay_precise(double %a, double %b) "hone-division"="full" {
  %q = fdiv double %a, %b
  ret double %q
}
