; RUN: %opt -passes=hone-scope-restrict %s | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: @with_barrier(
; CHECK-NOT: noalias %
; CHECK: load i32, ptr %in, align 4, !alias.scope [[IN:![0-9]+]], !noalias [[OUT:![0-9]+]]
; CHECK: store i32 %x, ptr %out, align 4, !alias.scope [[OUT]], !noalias [[IN]]
define ptx_kernel void @with_barrier(ptr noalias %in, ptr noalias %out) {
  %x = load i32, ptr %in
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  store i32 %x, ptr %out
  ret void
}

; CHECK-LABEL: @without_barrier(ptr noalias %in, ptr noalias %out)
; CHECK-NEXT: load i32, ptr %in, align 4{{$}}
define ptx_kernel void @without_barrier(ptr noalias %in, ptr noalias %out) {
  %x = load i32, ptr %in
  store i32 %x, ptr %out
  ret void
}
