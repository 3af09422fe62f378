; RUN: %opt -passes=hone-scale-indices %s | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: @signed
; CHECK-NEXT: [[OFFSET:%.*]] = call i64 asm "mul.wide.s32 $0, $1, 4;", "=l,r"(i32 %i)
; CHECK-NEXT: getelementptr i8, ptr %a, i64 [[OFFSET]]
define ptr @signed(ptr %a, i32 %i) {
  %wide = sext i32 %i to i64
  %p = getelementptr float, ptr %a, i64 %wide
  ret ptr %p
}

; CHECK-LABEL: @unsigned
; CHECK-NEXT: "mul.wide.u32 $0, $1, 24;", "=l,r"(i32 %i)
define ptr @unsigned(ptr %a, i32 %i) {
  %wide = zext i32 %i to i64
  %row = mul i64 %wide, 3
  %p = getelementptr double, ptr %a, i64 %row
  ret ptr %p
}

; mul.wide cannot mix an unsigned index with a negative scale.
; CHECK-LABEL: @unsigned_backwards
; CHECK-NOT: asm
define ptr @unsigned_backwards(ptr %a, i32 %i) {
  %wide = zext i32 %i to i64
  %back = sub i64 0, %wide
  %p = getelementptr float, ptr %a, i64 %back
  ret ptr %p
}
