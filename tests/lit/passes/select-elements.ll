; RUN: %opt -passes=hone-select-elements,adce,sroa %s | FileCheck %s

; CHECK-LABEL: @few(
; CHECK-NOT: alloca
; CHECK: [[FIRST:%.*]] = select i1 {{.*}}, float %x, float 1.0
; CHECK: [[SECOND:%.*]] = select i1 {{.*}}, float %x, float 2.0
; CHECK: select i1 {{.*}}, float [[SECOND]], float [[FIRST]]
define float @few(i64 %i, i32 %j, float %x) {
  %array = alloca [2 x float], align 8
  store float 1.0, ptr %array
  %second = getelementptr i8, ptr %array, i64 4
  store float 2.0, ptr %second
  %written = getelementptr float, ptr %array, i64 %i
  store float %x, ptr %written
  %read = getelementptr float, ptr %second, i32 %j
  %result = load float, ptr %read
  ret float %result
}

; Too many elements, an access between two of them, and an address that a call sees.
; CHECK-LABEL: @others(
; CHECK-COUNT-3: alloca
; CHECK-NOT: select
define void @others(i64 %i) {
  %many = alloca [5 x i32]
  %packed = alloca [2 x i32]
  %seen = alloca [2 x i32]
  %a = getelementptr i32, ptr %many, i64 %i
  store i32 1, ptr %a
  %b = getelementptr i8, ptr %packed, i64 %i
  store i32 1, ptr %b, align 1
  %c = getelementptr i32, ptr %seen, i64 %i
  store i32 1, ptr %c
  call void @sees(ptr %seen)
  ret void
}

declare void @sees(ptr)
