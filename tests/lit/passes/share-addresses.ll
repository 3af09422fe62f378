; RUN: %opt -passes=hone-share-addresses %s | FileCheck %s

; CHECK-LABEL: @signed
; CHECK: [[NEXT:%.*]] = getelementptr inbounds i8, ptr %left, i64 2052
; CHECK-NEXT: store i32 %x, ptr [[NEXT]]
define void @signed(ptr %a, i32 %i) {
  %before = add i32 %i, -1
  %left = getelementptr i32, ptr %a, i32 %before
  %x = load i32, ptr %left
  %after = add i32 %i, 512
  %wide = zext nneg i32 %after to i64
  %below = getelementptr i32, ptr %a, i64 %wide
  store i32 %x, ptr %below
  ret void
}

; CHECK-LABEL: @may_wrap
; CHECK: store i32 %x, ptr %second
; CHECK: store i32 %x, ptr %fourth
define void @may_wrap(ptr %a, i32 %i, i8 %byte) {
  %wide = zext i32 %i to i64
  %first = getelementptr i32, ptr %a, i64 %wide
  %x = load i32, ptr %first
  %next = add i32 %i, 1
  %wideNext = zext i32 %next to i64
  %second = getelementptr i32, ptr %a, i64 %wideNext
  store i32 %x, ptr %second
  %third = getelementptr i32, ptr %a, i8 %byte
  store i32 %x, ptr %third
  %nextByte = add i8 %byte, 1
  %fourth = getelementptr i32, ptr %a, i8 %nextByte
  store i32 %x, ptr %fourth
  ret void
}
