; RUN: %opt -passes=hone-expand-video %s | FileCheck %s

; CHECK-LABEL: @bytes(
; CHECK: and i32 %a, 2139062143
; CHECK-NOT: asm
define i32 @bytes(i32 %a, i32 %b) {
  %r = call i32 asm "vadd4.u32.u32.u32 $0,$1,$2,$3;", "=r,r,r,r"(i32 %a, i32 %b, i32 0)
  ret i32 %r
}

; CHECK-LABEL: @halves(
; CHECK: asm "max.s16x2
define i32 @halves(i32 %a, i32 %b) "target-cpu"="sm_90" {
  %r = call i32 asm "vmax2.s32.s32.s32 $0,$1,$2,$3;", "=r,r,r,r"(i32 %a, i32 %b, i32 0)
  ret i32 %r
}

; Mixed types and selectors are left to ptxas.
; CHECK-LABEL: @others(
; CHECK-COUNT-2: asm "vadd4
define i32 @others(i32 %a, i32 %b) {
  %r = call i32 asm "vadd4.u32.s32.u32.sat $0,$1,$2,$3;", "=r,r,r,r"(i32 %a, i32 %b, i32 0)
  %s = call i32 asm "vadd4.u32.u32.u32 $0.b0,$1,$2,$3;", "=r,r,r,r"(i32 %r, i32 %b, i32 %a)
  ret i32 %s
}
