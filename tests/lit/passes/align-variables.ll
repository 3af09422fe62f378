; RUN: %opt -passes=hone-align-variables %s | FileCheck %s

; CHECK: @dynamic = {{.*}} align 16
; CHECK: @cast = {{.*}} align 8
; CHECK: @plain = {{.*}} align 4
; CHECK: @foreign = {{.*}} align 4
; CHECK: alloca [9 x i8], align 4
@dynamic = external addrspace(3) global [0 x i8], align 1
@cast = addrspace(3) global [9 x float] undef, align 4
@plain = addrspace(3) global [9 x float] undef, align 4
@foreign = external addrspace(1) global [4 x float], align 4

define void @kernel() {
  %bytes = alloca [9 x i8], align 1
  store i32 0, ptr %bytes, align 4
  load i64, ptr addrspace(3) @cast, align 8
  load float, ptr addrspace(3) @plain, align 4
  ret void
}
