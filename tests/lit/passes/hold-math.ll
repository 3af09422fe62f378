; RUN: %opt -passes=hone-hold-math %s | FileCheck %s --check-prefix=HELD
; RUN: %opt -passes='function(hone-hold-math),function(hone-fold-math)' %s | FileCheck %s --check-prefix=FOLDED
; RUN: %opt -passes='function(hone-hold-math),function(hone-release-math)' %s | FileCheck %s --check-prefix=RELEASED
target triple = "nvptx64-nvidia-cuda"

; HELD: Function Attrs: noinline willreturn memory(none)
; HELD-NEXT: define linkonce_odr {{.*}}float @__nv_expf
; RELEASED: Function Attrs: alwaysinline
; RELEASED-NEXT: define internal float @__nv_expf
define internal float @__nv_expf(float %x) alwaysinline convergent {
  ret float %x
}

; A small function is neither held nor released.
; HELD: Function Attrs: convergent{{$}}
; HELD-NEXT: define internal float @__nv_fabsf
; RELEASED: Function Attrs: convergent{{$}}
; RELEASED-NEXT: define internal float @__nv_fabsf
define internal float @__nv_fabsf(float %x) convergent {
  ret float %x
}

; FOLDED-LABEL: @constant
; FOLDED-NEXT: ret float 1.0
define float @constant() {
  %y = call float @__nv_expf(float 0.0)
  ret float %y
}

; FOLDED-LABEL: @denormal_result
; FOLDED-NEXT: call float @__nv_expf
define float @denormal_result() {
  %y = call float @__nv_expf(float -100.0)
  ret float %y
}
