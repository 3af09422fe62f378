; RUN: %opt -passes=hone-estimate-thread-work %s | FileCheck %s
; A trip has 12 instructions. It waits once for the first two loads, once for the third, and at the barrier.
; CHECK: !{i64 1201, i64 301}

; Unrolled, the loop does the same work in fewer instructions and fewer waits.
; RUN: sed '/barrier/d; s/%%next, 100/%%next, %%n/' %s > %t.ll
; RUN: %opt -passes=hone-estimate-thread-work %t.ll | FileCheck %s --check-prefix=GUESS
; RUN: %opt -passes='hone-unroll<partly>,hone-estimate-thread-work' %t.ll | FileCheck %s --check-prefix=UNROLLED
; GUESS: !{i64 2817, i64 513}
; UNROLLED: !{i64 2{{[0-7][0-9][0-9]}}, i64 {{[0-9][0-9]}}}
define ptx_kernel void @kernel(ptr addrspace(1) %a, ptr addrspace(1) %index, i32 %n) {
entry:
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %p = getelementptr i32, ptr addrspace(1) %a, i32 %k
  %x = load i32, ptr addrspace(1) %p
  %q = getelementptr i32, ptr addrspace(1) %index, i32 %k
  %i = load i32, ptr addrspace(1) %q
  %r = getelementptr i32, ptr addrspace(1) %a, i32 %i
  %y = load i32, ptr addrspace(1) %r
  %product = mul i32 %x, %y
  %total = add i32 %sum, %product
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %next = add nuw nsw i32 %k, 1
  %more = icmp ult i32 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}
