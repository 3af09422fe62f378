; RUN: %opt -passes=hone-pin-inline-ptx %s | FileCheck %s

; CHECK: %low = call i32 asm sideeffect
; CHECK: %high = call i32 asm sideeffect
; CHECK: %whole = call i32 asm "
; CHECK: %loaded = call i32 asm sideeffect
define void @carries(i32 %a, ptr %p) {
  %low = call i32 asm "add.cc.u32 $0, $1, $1;", "=r,r"(i32 %a) memory(none)
  %high = call i32 asm "addc.u32 $0, $1, 0;", "=r,r"(i32 %a) memory(none)
  %whole = call i32 asm "{ .reg .u32 t; add.cc.u32 t, $1, $1; addc.u32 $0, $1, 0; }", "=r,r"(i32 %a) memory(none)
  %loaded = call i32 asm "ld.global.u32 $0, [$1];", "=r,l"(ptr %p) memory(none)
  ret void
}

; CHECK: %chosen = call i32 asm sideeffect
define i32 @sharesPredicate(i32 %a) {
  call void asm sideeffect ".reg .pred p; setp.eq.u32 p, $0, 0;", "r"(i32 %a)
  %chosen = call i32 asm "selp.u32 $0, 1, 0, p;", "=r"() memory(none)
  ret i32 %chosen
}

; A "memory" clobber says more than the text does, and stays. What is not understood may touch any memory.
; CHECK: %clobbers = call i32 asm "ld.global.u32 $0, [$1];", "=r,l,~{memory}"(ptr %p){{$}}
; CHECK: %unknown = call i32 asm sideeffect {{.*}} [[ANY:#[0-9]+]]
; CHECK: %malformed = call i32 asm sideeffect {{.*}} [[ANY]]
; CHECK: attributes [[ANY]] = { memory(readwrite) }
define void @unknownEffects(ptr %p) {
  %clobbers = call i32 asm "ld.global.u32 $0, [$1];", "=r,l,~{memory}"(ptr %p)
  %unknown = call i32 asm "frobnicate.b32 $0;", "=r"() memory(none)
  %malformed = call i32 asm "mov.b32 $0,", "=r"() memory(none)
  ret void
}
