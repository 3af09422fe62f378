; RUN: %opt -passes=hone-fold-tables,sccp,simplifycfg %s | FileCheck %s
; RUN: %opt -passes=hone-fold-tables,hone-guard-tables %s | FileCheck %s --check-prefix=GUARD

; The table is ADD, SQUARE, ADD, SQUARE, ADD, HALT, and a byte that is never read.
; CHECK: @hone.tables.match
; CHECK: [[A:%.*]] = add i32 %first, 1
; CHECK-NEXT: [[B:%.*]] = mul i32 [[A]], [[A]]
; CHECK-NEXT: [[C:%.*]] = add i32 [[B]], 1
; CHECK-NEXT: [[D:%.*]] = mul i32 [[C]], [[C]]
; CHECK-NEXT: [[E:%.*]] = add i32 [[D]], 1
; CHECK-NEXT: store i32 [[E]], ptr %out
; CHECK: switch i8 %op
; CHECK: = !{!"argument", i64 0, i64 0, i64 0, i64 0, !"\01\02\01\02\01\00"}

; One word and two bytes.
; GUARD: @"hone_checks$" = {{.*}} [i32 0, i32 0, i32 33620481, i32 1, i32 4, i32 0, i32 1, i32 0, i32 5, i32 0, i32 0, i32 0]
; GUARD: call i1 @llvm.nvvm.barrier.cta.red.and.aligned.all
; GUARD-NEXT: br i1 {{.*}} !prof
; GUARD: store volatile i8 1, ptr addrspace(1) @"hone_extra$0"
define ptx_kernel void @kernel(ptr %code, i32 %first, ptr %out) {
entry:
  br label %fetch
fetch:
  %pc = phi i64 [ 0, %entry ], [ %next, %add ], [ %next, %square ]
  %x = phi i32 [ %first, %entry ], [ %sum, %add ], [ %product, %square ]
  %place = getelementptr i8, ptr %code, i64 %pc
  %op = load i8, ptr %place
  %next = add i64 %pc, 1
  switch i8 %op, label %halt [ i8 1, label %add
                               i8 2, label %square ]
add:
  %sum = add i32 %x, 1
  br label %fetch
square:
  %product = mul i32 %x, %x
  br label %fetch
halt:
  store i32 %x, ptr %out
  ret void
}

!hone.facts = !{!0}
!0 = !{!"parameter", i64 2, i64 0, i64 8, !"unknown", i64 0, !"write", i64 0}
!hone.snapshot = !{!1}
!1 = !{!"argument", i64 0, i64 0, i64 0, i64 0, !"\01\02\01\02\01\00\07"}
