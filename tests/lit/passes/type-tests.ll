; RUN: %opt -passes=hone-fold-type-tests,instsimplify %s | FileCheck %s --check-prefix=FOLDED
; RUN: %opt -passes=hone-lower-type-tests %s | FileCheck %s --check-prefix=LOWERED --implicit-check-not='call i32 @hone.type'
; RUN: %opt -passes=hone-hoist-fields %s | FileCheck %s --check-prefix=FIELDS
; RUN: %opt -passes=hone-hoist-types %s | FileCheck %s --check-prefix=SCOPED
; RUN: %opt -passes=hone-hoist-types,hone-unscope-type-tests %s | FileCheck %s --check-prefix=UNSCOPED
; RUN: %opt -passes=hone-unswitch-types %s | FileCheck %s --check-prefix=UNSWITCHED
; RUN: sed 's/^;BARRIER//' %s | %opt -passes=hone-unswitch-types | grep -c 'phi i32' | grep -x 1
target triple = "nvptx64-nvidia-cuda"

@__hone_vtables = constant [24 x ptr] zeroinitializer, !hone.stride !{i64 64}
declare i32 @hone.type(ptr, i64, i64, ptr) memory(none) nounwind willreturn
declare i32 @foreign(i64)

; FOLDED-LABEL: @known
; FOLDED-NEXT: ret i32 2
define i32 @known() {
  %type = call i32 @hone.type(ptr getelementptr (i8, ptr @__hone_vtables, i64 128), i64 0, i64 16, ptr @foreign)
  ret i32 %type
}

; FOLDED-LABEL: @fields
; FOLDED: call i32 @hone.type(
; LOWERED-LABEL: @fields
; LOWERED: [[OWN:%.*]] = call i32 @llvm.fshr.i32({{.*}}, i32 6)
; LOWERED: switch i32 [[OWN]], label %[[RETRY:[0-9]+]]
; LOWERED: {{^}}[[RETRY]]:
; LOWERED: [[FOREIGN:%.*]] = call i32 @foreign(
; LOWERED-NEXT: switch i32 [[FOREIGN]], label %other
; An object of another type may end after 16 bytes, so the field there is not loaded early.
; FIELDS-LABEL: @fields
; FIELDS-NEXT: [[ADDRESS:%.*]] = getelementptr i8, ptr %object, i64 8
; FIELDS-NEXT: [[FIELD:%.*]] = load i32, ptr [[ADDRESS]]
; FIELDS-NEXT: %vtable = load
; FIELDS: %b = load i32, ptr %far
; FIELDS-NEXT: add i32 [[FIELD]], %b
; FIELDS: %d = load i32, ptr %far
; FIELDS-NEXT: mul i32 [[FIELD]], %d
define i32 @fields(ptr %object) {
  %vtable = load ptr, ptr %object
  %type = call i32 @hone.type(ptr %vtable, i64 0, i64 16, ptr @foreign)
  %near = getelementptr i8, ptr %object, i64 8
  %far = getelementptr i8, ptr %object, i64 16
  switch i32 %type, label %other [i32 1, label %one
                                  i32 2, label %two]
one:
  %a = load i32, ptr %near
  %b = load i32, ptr %far
  %sum = add i32 %a, %b
  ret i32 %sum
two:
  %c = load i32, ptr %near
  %d = load i32, ptr %far
  %product = mul i32 %c, %d
  ret i32 %product
other:
  ret i32 0
}

; Only a store that copies nothing is sure to leave the type alone.
; SCOPED-LABEL: @stores
; SCOPED-NEXT: %vtable = load ptr, ptr %object, align 8, !alias.scope [[TYPES:![0-9]+]]
; SCOPED: store float 1.0{{.*}}, !noalias [[TYPES]]
; SCOPED: store i64 %bytes, ptr %out, align 8{{$}}
; UNSCOPED-LABEL: @stores
; UNSCOPED-NEXT: %vtable = load ptr, ptr %object, align 8{{$}}
; UNSCOPED: store float 1.0{{.*}}, align 4{{$}}
; UNSCOPED: %bytes = load {{.*}} !noalias
define i32 @stores(ptr %object, ptr %in, ptr %out) {
  %vtable = load ptr, ptr %object
  %type = call i32 @hone.type(ptr %vtable, i64 0, i64 16, ptr @foreign)
  store float 1.0, ptr %out
  %bytes = load i64, ptr %in, !noalias !{!0}
  store i64 %bytes, ptr %out
  ret i32 %type
}

; UNSWITCHED-LABEL: @loop
; UNSWITCHED: [[TYPE:%.*]] = freeze i32 %type
; UNSWITCHED-NEXT: switch i32 [[TYPE]], label %loop
; UNSWITCHED: switch i32 1,
; UNSWITCHED: switch i32 2,
define void @loop(ptr %vtable, ptr %out, i32 %n) {
entry:
  %type = call i32 @hone.type(ptr %vtable, i64 0, i64 16, ptr @foreign)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %join ]
  switch i32 %type, label %join [i32 1, label %one
                                 i32 2, label %two]
one:
  store i32 %i, ptr %out
  br label %join
two:
  store i32 %n, ptr %out
  br label %join
join:
;BARRIER call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %next = add i32 %i, 1
  %last = icmp eq i32 %next, %n
  br i1 %last, label %done, label %loop
done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = distinct !{!1}
