; RUN: %opt -passes=hone-defer-read-only-hints %s | FileCheck %s --check-prefix=DEFERRED --implicit-check-not=invariant.load
; RUN: %opt -passes=hone-defer-read-only-hints,hone-mark-read-only,hone-drop-inline-hints %s | FileCheck %s --check-prefix=APPLIED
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

; APPLIED-LABEL: @inline_loads
; APPLIED: %before = {{.*}} "ld.global.nc.b16
; APPLIED: %after = {{.*}} "ld.global.b16
define ptx_kernel void @inline_loads(ptr %data, ptr addrspace(1) %out) {
  %before = call i16 asm "ld.global.nc.b16 $0, [$1];", "=h,l"(ptr %data)
  store i16 %before, ptr addrspace(1) %out
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %after = call i16 asm "ld.global.nc.b16 $0, [$1];", "=h,l"(ptr %data)
  store i16 %after, ptr addrspace(1) %out
  ret void
}

; APPLIED-LABEL: @restricted
; APPLIED-NEXT: load i32, ptr %declared, {{.*}}!invariant.load
; APPLIED-NEXT: load i32, ptr %plain, align 4{{$}}
define ptx_kernel void @restricted(ptr noalias readonly %declared, ptr readonly %plain, ptr noalias %out) {
  %x = load i32, ptr %declared
  %y = load i32, ptr %plain
  %sum = add i32 %x, %y
  store i32 %sum, ptr %out
  ret void
}
