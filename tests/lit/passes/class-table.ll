; RUN: %opt -passes=hone-number-classes %s | FileCheck %s --check-prefix=NUMBERED --implicit-check-not=@_ZTV
; RUN: %opt -passes=hone-number-classes,hone-devirtualize %s | FileCheck %s --check-prefix=DIRECT
; RUN: %opt -passes=hone-number-classes,hone-devirtualize,hone-pack-objects %s | FileCheck %s --check-prefix=PACKED
; Another module may add to a class whose vtable is only declared, and one with a heap of its own keeps it.
; RUN: sed 's/^;OPEN//' %s | %opt -passes=hone-number-classes,hone-devirtualize | not grep -E 'hone_vtables|switch'
; RUN: sed 's/^declare ptr @malloc.*/define ptr @malloc(i64) { ret ptr null }/' %s \
; RUN:   | %opt -passes=hone-number-classes,hone-devirtualize,hone-pack-objects | not grep __hone_new_object
target triple = "nvptx64-nvidia-cuda"

; NUMBERED: @__hone_vtables = constant [{{[0-9]+}} x ptr] [{{.*}} ptr @circle_area, {{.*}} ptr @square_area,
@_ZTV6Square = constant { [4 x ptr] } { [4 x ptr] [ptr null, ptr null, ptr @square_area, ptr @name] },
    !type !0, !type !1, !hone.vtable !{!"Square", i64 16}
@_ZTV6Circle = constant { [4 x ptr] } { [4 x ptr] [ptr null, ptr null, ptr @circle_area, ptr @name] },
    !type !0, !type !1, !hone.vtable !{!"Circle", i64 16}
;OPEN @_ZTV5Other = external constant { [4 x ptr] }

declare i32 @square_area(ptr)
declare i32 @circle_area(ptr)
declare i32 @name(ptr)
declare ptr @malloc(i64)

; The class that is allocated comes first. Other memory stays the driver's.
; NUMBERED-LABEL: @make
; NUMBERED: %circle = call ptr @malloc(i64 16) [[MARKS:#[0-9]+]]
; NUMBERED: store ptr {{.*}}@__hone_vtables, i64 48), i64 16)
; NUMBERED: attributes [[MARKS]] = {{.*}}"hone-packed-class"="1"
; PACKED-LABEL: @make
; PACKED-NEXT: [[CLASS:%.*]] = call i64 @__hone_describe_class(i32 1, i32 16, i32 0)
; PACKED-NEXT: call {{.*}}@__hone_new_object({{.*}}, i64 [[CLASS]])
; PACKED: %bytes = call ptr @malloc(i64 16)
define ptr @make(ptr %out) {
  %circle = call ptr @malloc(i64 16) "hone-new-class"="Circle"
  store ptr getelementptr (i8, ptr @_ZTV6Circle, i64 16), ptr %circle
  %bytes = call ptr @malloc(i64 16)
  store ptr %bytes, ptr %out
  ret ptr %circle
}

; DIRECT-LABEL: @calls
; DIRECT: [[TYPE:%.*]] = call i32 @hone.type(
; DIRECT-NEXT: switch i32 [[TYPE]]
; DIRECT-NEXT: i32 1, label %[[CIRCLE:.*]]
; DIRECT-NEXT: i32 2, label %[[SQUARE:.*]]
; DIRECT: call void @llvm.trap()
; DIRECT: {{^}}[[CIRCLE]]:
; DIRECT-NEXT: call i32 @circle_area(ptr %shape)
; DIRECT: {{^}}[[SQUARE]]:
; DIRECT-NEXT: call i32 @square_area(ptr %shape)
; DIRECT-NOT: switch
; DIRECT: %same = call i32 @name(ptr %shape)
; DIRECT-NEXT: %unmarked = call i32 %callee(ptr %shape)
define void @calls(ptr %shape, ptr %callee) {
  %area = call i32 %callee(ptr %shape) "hone-static-class"="Shape" "hone-slot"="0"
  %same = call i32 %callee(ptr %shape) "hone-static-class"="Shape" "hone-slot"="8"
  %unmarked = call i32 %callee(ptr %shape)
  ret void
}

!0 = !{i64 16, !"Shape"}
!1 = !{i64 16, !"hone.any"}
; --hone-virtual=shared-oa
!hone.virtual = !{!2}
!2 = !{i32 3, i32 256, i32 1}
