; RUN: %opt -passes=hone-drop-hints %s | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: @hinted
; CHECK-NEXT: asm sideeffect "// the program's own comment"
; CHECK-NEXT: ret void
define ptx_kernel void @hinted(ptr %table, i32 %n) {
  %entry = getelementptr i32, ptr %table, i64 1
  call void asm sideeffect "// hone wants data", "l"(ptr %entry)
  call void asm sideeffect "// the program's own comment", "r"(i32 %n)
  ret void
}
