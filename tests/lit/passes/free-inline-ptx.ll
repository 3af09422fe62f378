; RUN: %opt -passes=hone-free-inline-ptx %s | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

; CHECK: %sum = call {{.*}} [[OWN:#[0-9]+]]
; CHECK: %other = call {{.*}} [[COLLECTIVE:#[0-9]+]]
; CHECK-DAG: attributes [[OWN]] = { willreturn }
; CHECK-DAG: attributes [[COLLECTIVE]] = { convergent }
define void @statements(i16 %a, i32 %b) {
  %sum = call i16 asm "add.f16 $0, $1, $1;", "=h,h"(i16 %a) convergent
  %other = call i32 asm "shfl.sync.bfly.b32 $0, $1, 1, 31, -1;", "=r,r"(i32 %b) convergent
  ret void
}
