; RUN: %opt -passes='hone-unroll<strided>,simplifycfg' %s | FileCheck %s

; The round tests its seven further trips first.
; CHECK-COUNT-7: icmp slt i32 {{.*}}, %n
; CHECK-COUNT-9: load float
; CHECK-NOT: load float
define float @sum(ptr %x, i32 %first, i32 %step, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %first, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %more, %loop ]
  %address = getelementptr float, ptr %x, i32 %i
  %value = load float, ptr %address
  %more = fadd float %sum, %value
  %next = add i32 %i, %step
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret float %more
}
