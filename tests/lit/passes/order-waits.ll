; RUN: %opt -passes=hone-order-waits %s | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: @polls
; CHECK: load volatile
; CHECK-NEXT: asm sideeffect "// it may be waiting"
define void @polls(ptr %flag) {
entry:
  br label %loop
loop:
  %value = load volatile i32, ptr %flag
  %ready = icmp ne i32 %value, 0
  br i1 %ready, label %done, label %loop
done:
  ret void
}

; CHECK-LABEL: @counts
; CHECK-NOT: asm
define void @counts(ptr %flag) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %value = load volatile i32, ptr %flag
  %next = add i32 %i, 1
  %last = icmp eq i32 %next, 100
  br i1 %last, label %done, label %loop
done:
  ret void
}
