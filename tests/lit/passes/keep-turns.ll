; RUN: %opt -passes=hone-keep-turns %s | FileCheck %s
; The arms may run in any order if they touch different memory, or if all lanes take the same one.
; RUN: sed 's/2, ptr %%sum/2, ptr %%other/' %s | %opt -passes=hone-keep-turns | not grep asm
; RUN: sed 's/sreg.tid/sreg.ctaid/' %s | %opt -passes=hone-keep-turns | not grep asm
target triple = "nvptx64-nvidia-cuda"

; CHECK: between:
; CHECK-NEXT: asm sideeffect "// the lanes take turns"
; CHECK-NOT: asm
define ptx_kernel void @turns(ptr %sum, ptr %other) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %isFirst = icmp eq i32 %lane, 0
  br i1 %isFirst, label %first, label %between
first:
  store i32 1, ptr %sum
  br label %between
between:
  %isSecond = icmp eq i32 %lane, 1
  br i1 %isSecond, label %second, label %done
second:
  store i32 2, ptr %sum
  br label %done
done:
  ret void
}
