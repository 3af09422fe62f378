; RUN: %opt -passes=hone-define-overflow %s | FileCheck %s

; CHECK: %hash = mul i32
; CHECK: %index = mul nsw i32
; CHECK: %next = add nsw i32
define void @hashes(ptr %out, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %hash = mul nsw i32 %i, 1103515245
  %bucket = srem i32 %hash, %n
  %index = mul nsw i32 %i, %n
  %slot = getelementptr i32, ptr %out, i32 %index
  store i32 %bucket, ptr %slot
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
