; RUN: %opt -passes=hone-narrow-integers %s | FileCheck %s

; CHECK-LABEL: @fits
; CHECK: mul i32 {{.*}}, 500
; CHECK: udiv i32 {{.*}}, 77
define i64 @fits(i64 range(i64 0, 1000) %row) {
  %offset = mul i64 %row, 500
  %part = udiv i64 %offset, 77
  ret i64 %part
}

; CHECK-LABEL: @only_the_result_fits
; CHECK-NEXT: mul i64
; CHECK-NEXT: urem i64
define i64 @only_the_result_fits(i64 range(i64 0, 10000000) %row) {
  %offset = mul i64 %row, 500
  %part = urem i64 %offset, 77
  ret i64 %part
}
