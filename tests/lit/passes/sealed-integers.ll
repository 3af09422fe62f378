; RUN: %opt -passes=hone-seal-integers %s | FileCheck %s --check-prefix=SEALED
; RUN: %opt -passes=hone-seal-integers,hone-join-rotations %s | FileCheck %s --check-prefix=JOINED
; RUN: %opt -passes=hone-hide-divisors %s | FileCheck %s --check-prefix=HIDDEN
target triple = "nvptx64-nvidia-cuda"

; SEALED-LABEL: @operands
; SEALED-NEXT: call i32 @hone.sealed.udiv{{.*}}(i32 %x, i32 %n)
; SEALED-NEXT: call i32 @hone.sealed.shl{{.*}}(i32 %x, i32 32)
; SEALED-NEXT: udiv i32 %x, 7
; SEALED-NEXT: shl i32 %x, 31
; HIDDEN-LABEL: @operands
; HIDDEN-NEXT: [[COPY:%.*]] = call i32 asm "mov.b32 $0, $1;", "=r,r"(i32 %n)
; HIDDEN-NEXT: udiv i32 %x, [[COPY]]
; HIDDEN-NEXT: shl i32 %x, 32
; HIDDEN-NEXT: udiv i32 %x, 7
define void @operands(i32 %x, i32 %n) {
  %byVariable = udiv i32 %x, %n
  %tooFar = shl i32 %x, 32
  %byConstant = udiv i32 %x, 7
  %within = shl i32 %x, 31
  ret void
}

; JOINED-LABEL: @rotation
; JOINED-NEXT: call i32 @llvm.fshl.i32(i32 %x, i32 %x, i32 %n)
; JOINED-NEXT: ret
define i32 @rotation(i32 %x, i32 %n) {
  %rest = sub i32 32, %n
  %left = shl i32 %x, %n
  %right = lshr i32 %x, %rest
  %both = or i32 %right, %left
  ret i32 %both
}

; JOINED-LABEL: @two_values
; JOINED: %both = or
define i32 @two_values(i32 %x, i32 %y, i32 %n) {
  %rest = sub i32 32, %n
  %left = shl i32 %x, %n
  %right = lshr i32 %y, %rest
  %both = or i32 %right, %left
  ret i32 %both
}
