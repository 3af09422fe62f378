; RUN: %opt -passes=hone-measure-extents %s | FileCheck %s --check-prefix=EXTENTS
; RUN: %opt -passes=hone-separate-pointers %s | FileCheck %s

; EXTENTS-DAG: = !{i64 0, i64 0, i64 4, i64 404, i64 4, i64 12}
; EXTENTS-DAG: = !{i64 1, i64 0, i64 -9223372036854775808, i64 9223372036854775807, i64 -9223372036854775808, i64 9223372036854775807}

; CHECK: load i32, ptr %from, align 4, !invariant.load {{.*}} !alias.scope [[IN:![0-9]+]], !noalias [[OUT:![0-9]+]]
; CHECK: store i32 %x, ptr %to, align 4, !alias.scope [[OUT]], !noalias [[IN]]
; CHECK: store volatile i32 0, ptr %to, align 4{{$}}
; CHECK: load i32, ptr %unknown, align 4{{$}}
define ptx_kernel void @kernel(ptr %out, ptr %in, i64 %index, ptr %unknown) {
entry:
  %i = call range(i32 0, 128) i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %inside = icmp ult i32 %i, 100
  br i1 %inside, label %body, label %done
body:
  %from = getelementptr i32, ptr %in, i64 %index
  %x = load i32, ptr %from
  %next = add i32 %i, 1
  %to = getelementptr i32, ptr %out, i32 %next
  store i32 %x, ptr %to
  store volatile i32 0, ptr %to
  %y = load i32, ptr %unknown
  br label %done
done:
  ret void
}

!hone.facts = !{!0, !1}
!0 = !{!"parameter", i64 0, i64 0, i64 8, !"unknown", i64 0, !"write", i64 0}
!1 = !{!"parameter", i64 1, i64 0, i64 8, !"unknown", i64 0, !"read", i64 1}
