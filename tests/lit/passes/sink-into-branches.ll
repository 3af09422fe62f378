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

; CHECK-LABEL: @cases(
; CHECK: rare:
; CHECK-NEXT: fdiv
define void @cases(float %x, ptr %p) {
entry:
  %y = fdiv float 1.0, %x
  br label %loop
loop:
  %kind = load volatile i32, ptr %p
  switch i32 %kind, label %done [ i32 0, label %rare
    i32 1, label %loop i32 2, label %loop i32 3, label %loop i32 4, label %loop i32 5, label %loop
    i32 6, label %loop i32 7, label %loop i32 8, label %loop i32 9, label %loop i32 10, label %loop
    i32 11, label %loop i32 12, label %loop i32 13, label %loop i32 14, label %loop i32 15, label %loop ]
rare:
  store float %y, ptr %p
  br label %loop
done:
  ret void
}
