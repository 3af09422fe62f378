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
