; RUN: %opt -passes=hone-define-overflow %s | FileCheck %s

; CHECK-LABEL: @counted(
; CHECK: %index = mul i32
; CHECK: %slot = getelementptr inbounds i32
; CHECK: %total = add i32
; CHECK: %next = add nsw i32
define void @counted(ptr %out, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %sum = phi i32 [0, %entry], [%total, %loop]
  %index = mul nsw i32 %i, %n
  %slot = getelementptr inbounds nuw i32, ptr %out, i32 %index
  %total = add nsw i32 %sum, %i
  store i32 %total, ptr %slot
  %next = add nsw i32 %i, 3
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; This loop ends only by wrapping.
; CHECK-LABEL: @awayFromBound(
; CHECK: %next = add i32
define i32 @awayFromBound(i32 %start) {
entry:
  br label %loop
loop:
  %i = phi i32 [%start, %entry], [%next, %loop]
  %next = add nsw i32 %i, 1000
  %more = icmp sgt i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret i32 %i
}

; CHECK-LABEL: @window(
; CHECK: %first = add i32 %centre, -1
; CHECK: [[LAST:%[0-9]+]] = add nsw i32 %first, 2
; CHECK: icmp sle i32 %i, [[LAST]]
define void @window(i32 %centre) {
entry:
  %first = add nsw i32 %centre, -1
  %last = add nsw i32 %centre, 1
  br label %loop
loop:
  %i = phi i32 [%first, %entry], [%next, %body]
  %more = icmp sle i32 %i, %last
  br i1 %more, label %body, label %done
body:
  %next = add nsw i32 %i, 1
  br label %loop
done:
  ret void
}
