; RUN: %opt -passes='hone-regroup<>,adce,simplifycfg' %s | FileCheck %s

; The count is read once for the sort, and again by the lane that has got the thread.
; CHECK-NOT: store i32 7
; CHECK: load i32, ptr addrspace(1)
; CHECK: atomicrmw add ptr addrspace(3)
; CHECK: load i16, ptr addrspace(3)
; CHECK-NOT: tid.x()
; CHECK: load i32, ptr addrspace(1)
; CHECK: store i32 7
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @kernel(ptr addrspace(1) %counts) {
entry:
  %kept = alloca i32
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %address = getelementptr i32, ptr addrspace(1) %counts, i32 %thread
  %count = load i32, ptr addrspace(1) %address
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 7, ptr %kept
  %next = add nuw i32 %k, 1
  %again = icmp ult i32 %next, %count
  br i1 %again, label %loop, label %done
done:
  ret void
}

!hone.launch = !{!0}
!0 = !{i64 1, i64 1, i64 1, i64 64, i64 1, i64 1, i64 0}
