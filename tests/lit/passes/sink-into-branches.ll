; RUN: %opt -passes=hone-sink-into-branches %s | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

; CHECK: entry:
; CHECK-NEXT: %loaded = load
; CHECK-NEXT: %always = fadd
; CHECK-NEXT: br
; CHECK: then:
; CHECK-NEXT: %rarely = fmul
define float @branch(ptr %p, float %x, i1 %rare) {
entry:
  %loaded = load float, ptr %p
  %rarely = fmul float %loaded, %x
  %always = fadd float %x, %x
  br i1 %rare, label %then, label %done
then:
  store float %rarely, ptr %p
  br label %done
done:
  ret float %always
}
