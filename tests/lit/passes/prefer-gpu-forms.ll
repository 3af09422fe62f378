; RUN: %opt -passes=hone-prefer-gpu-forms %s | FileCheck %s

; CHECK-LABEL: @index
; CHECK: [[I:%.*]] = add nuw nsw i32 %start, %thread
; CHECK-NEXT: [[R:%.*]] = urem i32 [[I]], 24
; CHECK-NEXT: ret i32 [[R]]
define i32 @index(i32 %block, i32 %thread) {
  %start = shl i32 %block, 8
  %i = or disjoint i32 %start, %thread
  %short = trunc nuw i32 %i to i16
  %r = urem i16 %short, 24
  %wide = zext i16 %r to i32
  ret i32 %wide
}

; CHECK-LABEL: @real_truncation
; CHECK: zext i16 %short to i32
define i16 @real_truncation(i32 %i) {
  %short = trunc i32 %i to i16
  %r = urem i16 %short, 24
  ret i16 %r
}

; CHECK-LABEL: @strides(
; CHECK: [[SUM:%.*]] = add i64 %b, %a
; CHECK-NEXT: getelementptr float, ptr %p, i64 [[SUM]]
define ptr @strides(ptr %p, i64 %i, i64 %s, i64 %j, i64 %t) {
  %a = mul i64 %i, %s
  %b = mul i64 %j, %t
  %row = getelementptr float, ptr %p, i64 %a
  %cell = getelementptr float, ptr %row, i64 %b
  ret ptr %cell
}

; CHECK-LABEL: @halves(
; CHECK-NEXT: asm "mov.b32 $0, {$1, $2};", "=r,h,h"(i16 %low, i16 %high)
define i32 @halves(i16 %low, i16 %high) {
  %a = zext i16 %low to i32
  %b = zext i16 %high to i32
  %up = shl i32 %b, 16
  %word = or disjoint i32 %up, %a
  ret i32 %word
}
