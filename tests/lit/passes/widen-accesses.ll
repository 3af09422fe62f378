; RUN: %opt -passes=hone-widen-accesses %s | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

; All loads come before the first store.
; CHECK-LABEL: @aligned
; CHECK: load <4 x i32>, ptr %{{.*}}, align 16
; CHECK: load <2 x i32>, ptr %{{.*}}, align 16
; CHECK: store <4 x i32>
; CHECK: store <2 x i32>
; CHECK-NEXT: ret void
define void @aligned(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %to, ptr align 16 %from, i64 24, i1 false)
  ret void
}

; CHECK-LABEL: @fill
; CHECK-COUNT-2: store i32 16843009, ptr %{{.*}}, align 4
; CHECK-NEXT: ret void
define void @fill(ptr %to) {
  call void @llvm.memset.p0.i64(ptr align 4 %to, i8 1, i64 8, i1 false)
  ret void
}

; CHECK-LABEL: @unknown_long_or_volatile
; CHECK-COUNT-3: call void @llvm.memcpy
define void @unknown_long_or_volatile(ptr %to, ptr %from, i64 %n) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %to, ptr align 16 %from, i64 %n, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %to, ptr align 1 %from, i64 64, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %to, ptr align 16 %from, i64 16, i1 true)
  ret void
}
