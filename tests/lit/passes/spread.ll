; RUN: %opt -passes='loop-simplify,lcssa,hone-spread<8>,sroa' %s | FileCheck %s --check-prefix=SPREAD
; RUN: %opt -passes='loop-simplify,hone-copy-ahead<>,hone-start-copies' %s | FileCheck %s --check-prefix=AHEAD

; A lane loads four trips, and all lanes then add 32 in order.
; SPREAD: @hone_shared = internal addrspace(3) global
; SPREAD-COUNT-4: load float, ptr addrspace(1)
; SPREAD: call void @llvm.nvvm.bar.warp.sync
; SPREAD: load float, ptr addrspace(3)
; SPREAD: fadd
; SPREAD: icmp ult i32 {{.*}}, 32
; SPREAD: "hone-block.x"="8"

; AHEAD: call void @llvm.nvvm.cp.async.ca.shared.global.4
; AHEAD: call void @llvm.nvvm.cp.async.ca.shared.global.4
; AHEAD: call void @llvm.nvvm.cp.async.wait.group(i32 15)
; AHEAD: load float, ptr addrspace(3)
; AHEAD-NEXT: fadd
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @kernel(ptr addrspace(1) %in) "target-cpu"="sm_80" {
entry:
  %kept = alloca float
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %more, %loop ]
  %address = getelementptr float, ptr addrspace(1) %in, i32 %k
  %x = load float, ptr addrspace(1) %address, !invariant.load !{}
  %more = fadd float %sum, %x
  %next = add nuw nsw i32 %k, 1
  %again = icmp ult i32 %next, 1024
  br i1 %again, label %loop, label %done
done:
  store float %more, ptr %kept
  ret void
}
