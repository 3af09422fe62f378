; RUN: %opt -passes=hone-place-scoped-atomics %s | FileCheck %s

@counts = addrspace(3) global [4 x i64] undef

; CHECK-LABEL: @known
; CHECK: asm sideeffect "atom.sys.global.add.f32 $0, [$1], $2;", "=f,l,f,~{memory}"
; CHECK: asm sideeffect "atom.cta.shared.min.s64 $0, [$1], $2;"
define ptx_kernel void @known(ptr %sum) {
  %a = call float @llvm.nvvm.atomic.add.gen.f.sys.f32.p0(ptr %sum, float 1.0)
  %b = call i64 @llvm.nvvm.atomic.min.gen.i.cta.i64.p0(ptr addrspacecast (ptr addrspace(3) @counts to ptr), i64 2)
  ret void
}

; CHECK-LABEL: @unknown
; CHECK-NEXT: call i32 @llvm.nvvm.atomic.add.gen.i.sys
define i32 @unknown(ptr %count) {
  %old = call i32 @llvm.nvvm.atomic.add.gen.i.sys.i32.p0(ptr %count, i32 1)
  ret i32 %old
}
