; RUN: %opt -passes=hone-mark-pragma-loops %s | FileCheck %s
; The source must give both the count and the pragma.
; RUN: sed 's/%%next, 100/%%next, %%n/' %s | %opt -passes=hone-mark-pragma-loops | not grep '"hone'
; RUN: sed 's/unroll.enable/mustprogress/' %s | %opt -passes=hone-mark-pragma-loops | not grep '"hone'
target triple = "nvptx64-nvidia-cuda"

; CHECK: !{!"hone{{.*}}pragma", i32 1}
define void @loop(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %last = icmp eq i32 %next, 100
  br i1 %last, label %done, label %loop, !llvm.loop !0
done:
  ret void
}

!0 = distinct !{!0, !{!"llvm.loop.unroll.enable"}}
