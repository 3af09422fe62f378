; Whole nests go in one run, however many loops vanish under the pass.
; RUN: %opt -passes='hone-unroll<fully>' %s | FileCheck %s
; CHECK-COUNT-6: store
; CHECK-NOT: br i1
define void @nest(ptr %out) {
entry:
  br label %outer
outer:
  %i = phi i32 [0, %entry], [%nextI, %latch]
  br label %inner
inner:
  %j = phi i32 [0, %outer], [%nextJ, %inner]
  store volatile i32 %j, ptr %out
  %nextJ = add i32 %j, 1
  %moreJ = icmp ult i32 %nextJ, 3
  br i1 %moreJ, label %inner, label %latch
latch:
  %nextI = add i32 %i, 1
  %moreI = icmp ult i32 %nextI, 2
  br i1 %moreI, label %outer, label %done
done:
  ret void
}
