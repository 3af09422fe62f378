; RUN: %opt -passes=hone-keep-queried-arrays %s | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

@initial = private constant [2 x i32] [i32 1, i32 2]

; CHECK: @llvm.memcpy{{.*}}(ptr %queried, ptr @initial, i64 8, i1 true)
; CHECK: @llvm.memcpy{{.*}}(ptr %other, ptr @initial, i64 8, i1 false)
define i1 @arrays() {
  %queried = alloca [2 x i32]
  %other = alloca [2 x i32]
  call void @llvm.memcpy.p0.p0.i64(ptr %queried, ptr @initial, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %other, ptr @initial, i64 8, i1 false)
  %element = getelementptr i32, ptr %queried, i64 1
  %isLocal = call i1 @llvm.nvvm.isspacep.local(ptr %element)
  ret i1 %isLocal
}
