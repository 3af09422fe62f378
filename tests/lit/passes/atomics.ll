; RUN: %opt -passes='hone-combine-atomics<>,sroa' %s | FileCheck %s --check-prefix=COMBINE
; RUN: %opt -passes='hone-take-ranges<>,sroa' %s | FileCheck %s --check-prefix=RANGES
; RUN: %opt -passes='hone-peek-first<>,sroa' %s | FileCheck %s --check-prefix=PEEK
target triple = "nvptx64-nvidia-cuda"

; COMBINE-LABEL: @sums(
; COMBINE: atomicrmw add ptr addrspace(3)
; COMBINE: call void @llvm.nvvm.barrier.cta
; COMBINE: atomicrmw add ptr %
; COMBINE-NOT: atomicrmw
; COMBINE-LABEL: @repeats(
define ptx_kernel void @sums(ptr %sum, i32 %x) {
  atomicrmw sub ptr %sum, i32 %x monotonic
  ret void
}

; The load must see the first two.
; COMBINE-NEXT: load ptr
; COMBINE-NEXT: atomicrmw add ptr %p, i32 3
; COMBINE-NEXT: load i32
; COMBINE-NEXT: atomicrmw add ptr %p, i32 %x
define ptx_kernel void @repeats(ptr %list) {
  %p = load ptr, ptr %list
  atomicrmw add ptr %p, i32 1 monotonic
  atomicrmw add ptr %p, i32 2 monotonic
  %x = load i32, ptr %p
  atomicrmw add ptr %p, i32 %x monotonic
  fence seq_cst
  ret void
}

; RANGES-LABEL: @numbers(
; RANGES: atomicrmw add ptr addrspace(3) {{.*}}, i32 1
; RANGES: call i1 @llvm.nvvm.barrier.cta.red.or
; RANGES: atomicrmw add ptr %count
; RANGES: call void @llvm.nvvm.barrier.cta
; RANGES: store i32 {{.*}}, ptr %out
define ptx_kernel void @numbers(ptr %count, ptr %out) {
  %number = atomicrmw uinc_wrap ptr %count, i32 -1 monotonic
  store i32 %number, ptr %out
  ret void
}

; Only a relaxed one may become a load.
; PEEK-LABEL: @swaps(
; PEEK-NEXT: load atomic i32, ptr %p monotonic
; PEEK: br i1
; PEEK: cmpxchg {{.*}} monotonic monotonic
; PEEK-NOT: load atomic
; PEEK: cmpxchg {{.*}} acquire acquire
define ptx_kernel void @swaps(ptr %p, i32 %expected, i32 %next) {
  cmpxchg ptr %p, i32 %expected, i32 %next monotonic monotonic
  cmpxchg ptr %p, i32 %expected, i32 %next acquire acquire
  ret void
}
