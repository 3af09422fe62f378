; RUN: %opt -passes=hone-measure-extents %s | FileCheck %s

; The last two numbers bound the first step. Rounding an address down is no walk back, but a falling index is.
; CHECK-DAG: = !{i64 0, i64 0, {{.*}}, i64 -3, i64 5}
; CHECK-DAG: = !{i64 1, i64 0, {{.*}}, i64 -9223372036854775808, i64 4}
; A test before the access does not bound the index of a pointer from the trip before.
; CHECK-DAG: = !{i64 2, i64 0, {{.*}}, i64 0, i64 256}
define ptx_kernel void @kernel(ptr %rounded, ptr %end, ptr %chosen) {
entry:
  %thread = call range(i32 0, 128) i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %i = zext i32 %thread to i64
  %byte = getelementptr i8, ptr %rounded, i64 %i
  %address = ptrtoint ptr %byte to i64
  %excess = and i64 %address, 3
  %down = sub i64 0, %excess
  %word = getelementptr i8, ptr %byte, i64 %down
  %x = load i32, ptr %word
  %back = sub i64 0, %i
  %to = getelementptr i32, ptr %end, i64 %back
  store i32 %x, ptr %to
  br label %loop
loop:
  %pointer = phi ptr [ %chosen, %entry ], [ %next, %body ]
  %index = load volatile i8, ptr addrspace(3) null
  %wide = zext i8 %index to i64
  %next = getelementptr i8, ptr %chosen, i64 %wide
  %small = icmp ult i8 %index, 4
  br i1 %small, label %access, label %body
access:
  store i8 0, ptr %pointer
  ret void
body:
  br label %loop
}

!hone.facts = !{!0, !1, !2}
!0 = !{!"parameter", i64 0, i64 0, i64 8, !"unknown", i64 0, !"read", i64 0}
!1 = !{!"parameter", i64 1, i64 0, i64 8, !"unknown", i64 0, !"write", i64 1}
!2 = !{!"parameter", i64 2, i64 0, i64 8, !"unknown", i64 0, !"write", i64 2}
