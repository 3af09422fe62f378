; RUN: %opt -passes=hone-place-tables %s | FileCheck %s

; CHECK: @byLane = addrspace(1) constant
; CHECK: @byWarp = addrspace(4) constant
; CHECK: @filledByLane = addrspace(1) externally_initialized constant
; CHECK: @filledByBoth = addrspace(4) externally_initialized constant
; CHECK: @overrun = addrspace(4) constant
@byLane = addrspace(4) constant [2 x i32] [i32 1, i32 5]
@byWarp = addrspace(4) constant [2 x i32] [i32 1, i32 5]
@filledByLane = addrspace(4) externally_initialized constant [2 x i32] zeroinitializer #0
@filledByBoth = addrspace(4) externally_initialized constant [2 x i32] zeroinitializer #0
@overrun = addrspace(4) constant [2 x i32] [i32 1, i32 5] #0

define ptx_kernel void @kernel(i32 %at) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %odd = and i32 %thread, 1
  %a = getelementptr i32, ptr addrspacecast (ptr addrspace(4) @byLane to ptr), i32 %thread
  load i32, ptr %a
  %b = getelementptr i32, ptr addrspacecast (ptr addrspace(4) @byWarp to ptr), i32 %at
  load i32, ptr %b
  %c = getelementptr i32, ptr addrspacecast (ptr addrspace(4) @filledByLane to ptr), i32 %odd
  load i32, ptr %c
  %d = getelementptr i32, ptr addrspacecast (ptr addrspace(4) @filledByBoth to ptr), i32 %odd
  load i32, ptr %d
  load i32, ptr addrspacecast (ptr addrspace(4) @filledByBoth to ptr)
  %e = getelementptr i32, ptr addrspacecast (ptr addrspace(4) @overrun to ptr), i32 %thread
  load i32, ptr %e
  ret void
}

attributes #0 = { "hone.declared_constant" }
