; RUN: %opt -passes='hone-pad-shared<4>,instcombine<no-verify-fixpoint>' %s | FileCheck %s

; The index has a row and a column, so no division is left.
; CHECK: @tile = internal addrspace(3) global [4224 x i8]
; CHECK-NOT: {{udiv|lshr}}
; CHECK: store i32 1, ptr addrspace(3) {{.*}}, align 4
target datalayout = "e-p3:32:32-i64:64-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [32 x [32 x i32]] undef, align 128

define ptx_kernel void @kernel() {
  %x = call range(i32 0, 32) i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %row = getelementptr inbounds [32 x i32], ptr addrspace(3) @tile, i32 %x
  store i32 1, ptr addrspace(3) %row, align 128
  ret void
}

!hone.launch = !{!0}
!0 = !{i64 1, i64 1, i64 1, i64 32, i64 1, i64 1, i64 0}
