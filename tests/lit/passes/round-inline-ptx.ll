; RUN: %opt -passes=hone-fuse-inline-ptx %s | FileCheck %s --check-prefix=FUSED
; RUN: %opt -passes=hone-round-inline-ptx %s | FileCheck %s --check-prefix=ROUNDED

; FUSED-LABEL: @subtracts(
; FUSED-NEXT: asm "{ .reg .b16 t1; neg.f16 t1, $1; fma.rn.f16 $0, t1, $2, $3; }", "=h,h,h,h"(i16 %a, i16 %b, i16 %c)
; FUSED-NEXT: ret
; ROUNDED-LABEL: @subtracts(
; ROUNDED-NEXT: mul.rn.f16 $0, $1, $2;
; ROUNDED-NEXT: sub.rn.f16 $0, $1, $2;
define i16 @subtracts(i16 %a, i16 %b, i16 %c) {
  %product = call i16 asm "{mul.f16 $0,$1,$2;\0A}", "=h,h,h"(i16 %a, i16 %b) nounwind willreturn memory(none)
  %rest = call i16 asm "{sub.f16 $0,$1,$2;\0A}", "=h,h,h"(i16 %c, i16 %product) nounwind willreturn memory(none)
  ret i16 %rest
}

; A product that is also needed alone is not fused.
; FUSED-LABEL: @keepsProduct(
; FUSED-NOT: fma
define i32 @keepsProduct(i32 %a, i32 %b, ptr %out) {
  %product = call i32 asm "{mul.bf16x2 $0,$1,$2;\0A}", "=r,r,r"(i32 %a, i32 %b) nounwind willreturn memory(none)
  store i32 %product, ptr %out
  %sum = call i32 asm "{add.bf16x2 $0,$1,$2;\0A}", "=r,r,r"(i32 %product, i32 %b) nounwind willreturn memory(none)
  ret i32 %sum
}
