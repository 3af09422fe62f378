; RUN: %opt -passes=hone-rematerialize %s | FileCheck %s

; The digit is a step from the key, which is held anyway. The other sum is from a value that is not.
; CHECK-LABEL: @crowded(
; CHECK: later:
; CHECK-NEXT: [[AGAIN:%.*]] = and i32 %key, 255
; CHECK-NEXT: call void @use(i32 [[AGAIN]], i32 %sum, i32 %key)
define void @crowded(ptr %p) {
  %many = load <64 x i32>, ptr %p
  %key = load volatile i32, ptr %p
  %other = load volatile i32, ptr %p
  %digit = and i32 %key, 255
  %sum = add i32 %other, 1
  call void @use(i32 %digit, i32 %sum, i32 0)
  br label %later
later:
  call void @use(i32 %digit, i32 %sum, i32 %key)
  store <64 x i32> %many, ptr %p
  ret void
}

; CHECK-LABEL: @roomy(
; CHECK: later:
; CHECK-NEXT: call void @use(i32 %digit,
define void @roomy(ptr %p) {
  %key = load volatile i32, ptr %p
  %digit = and i32 %key, 255
  call void @use(i32 %digit, i32 0, i32 0)
  br label %later
later:
  call void @use(i32 %digit, i32 0, i32 %key)
  ret void
}

declare void @use(i32, i32, i32)
