; RUN: %opt -passes=hone-define-booleans %s | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: @tested
; CHECK-NEXT: %byte = load i8, ptr %flag, align 1{{$}}
; CHECK-NEXT: icmp ne i8 %byte, 0
define i1 @tested(ptr %flag) {
  %byte = load i8, ptr %flag, !range !{i8 0, i8 2}, !noundef !{}
  %value = trunc i8 %byte to i1
  ret i1 %value
}

; CHECK-LABEL: @copied
; CHECK: store i8 %byte, ptr %to
define void @copied(ptr %flag, ptr %to) {
  %byte = load i8, ptr %flag, !range !{i8 0, i8 2}
  %value = trunc i8 %byte to i1
  %stored = zext i1 %value to i8
  store i8 %stored, ptr %to
  ret void
}

; CHECK-LABEL: @not_from_memory
; CHECK-NEXT: trunc i8 %x to i1
define i1 @not_from_memory(i8 %x) {
  %low = trunc i8 %x to i1
  ret i1 %low
}
