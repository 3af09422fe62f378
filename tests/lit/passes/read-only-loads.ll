; RUN: %opt -passes=hone-defer-read-only-hints %s | FileCheck %s --check-prefix=DEFERRED --implicit-check-not=invariant.load
; RUN: %opt -passes=hone-defer-read-only-hints,hone-apply-read-only-hints %s | FileCheck %s --check-prefix=APPLIED
; RUN: %opt -passes=hone-mark-read-only,hone-apply-read-only-hints %s | FileCheck %s --check-prefix=MARKED
target triple = "nvptx64-nvidia-cuda"

; DEFERRED-LABEL: @around_barrier
; DEFERRED: %before = load {{.*}} !alias.scope
; DEFERRED: %plain = load i32, ptr addrspace(1) %data, align 4{{$}}
; APPLIED-LABEL: @around_barrier
; APPLIED: %before = load {{.*}} !invariant.load
; APPLIED: %plain = load
; APPLIED-NOT: invariant.load
; APPLIED: ret void
define ptx_kernel void @around_barrier(ptr addrspace(1) %data, ptr addrspace(1) %out) {
  %before = load i32, ptr addrspace(1) %data, !invariant.load !{}
  %plain = load i32, ptr addrspace(1) %data
  store i32 %before, ptr addrspace(1) %out
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %after = load i32, ptr addrspace(1) %data, !invariant.load !{}
  store i32 %after, ptr addrspace(1) %out
  ret void
}

; MARKED-LABEL: @writes_only_restricted
; MARKED-NEXT: load i32, ptr %in, {{.*}}!invariant.load
; MARKED-NEXT: load i32, ptr %out, align 4{{$}}
define ptx_kernel void @writes_only_restricted(ptr %in, ptr noalias %out) {
  %x = load i32, ptr %in
  %y = load i32, ptr %out
  %sum = add i32 %x, %y
  store i32 %sum, ptr %out
  ret void
}

; MARKED-LABEL: @writes_another
; MARKED-NEXT: load i32, ptr %in, align 4{{$}}
define ptx_kernel void @writes_another(ptr %in, ptr noalias %out, ptr %other) {
  %x = load i32, ptr %in
  store i32 %x, ptr %out
  store i32 %x, ptr %other
  ret void
}
