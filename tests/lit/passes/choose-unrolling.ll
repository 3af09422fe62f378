; RUN: %opt -passes='hone-unroll<partly>' %s | grep -c store > %t
; RUN: test $(%opt -passes='hone-unroll<less>,hone-unroll<partly>' %s | grep -c store) -lt $(cat %t)
; RUN: test $(%opt -passes='hone-unroll<more>,hone-unroll<partly>' %s | grep -c store) -gt $(cat %t)

define ptx_kernel void @kernel(ptr %in, ptr %out, i32 %n) {
entry:
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr float, ptr %in, i32 %k
  %to = getelementptr float, ptr %out, i32 %k
  %x = load float, ptr %from
  %y = fdiv float %x, 3.0
  store float %y, ptr %to
  %next = add nuw nsw i32 %k, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
