; RUN: %opt -passes=hone-pass-in-registers %s | FileCheck %s

; CHECK: define internal float @sum(float {{.*}}, float {{.*}}, float {{.*}})
define internal float @sum(ptr byval([3 x float]) align 4 %point) noinline {
  %second = getelementptr float, ptr %point, i64 1
  %third = getelementptr float, ptr %point, i64 2
  %x = load float, ptr %point
  %y = load float, ptr %second
  %z = load float, ptr %third
  %some = fadd float %x, %y
  %all = fadd float %some, %z
  ret float %all
}

define float @caller(ptr %point) {
  %result = call float @sum(ptr byval([3 x float]) align 4 %point)
  ret float %result
}
