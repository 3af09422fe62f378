; RUN: %opt -passes=hone-assign-spaces,infer-address-spaces %s | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global i32 undef

; CHECK-LABEL: @loaded_pointer
; CHECK: %x = load i32, ptr addrspace(1)
define ptx_kernel void @loaded_pointer(ptr %table) {
  %p = load ptr, ptr %table
  %x = load i32, ptr %p
  ret void
}

; CHECK-LABEL: @stores_shared_address
; CHECK: %x = load i32, ptr %p
define ptx_kernel void @stores_shared_address(ptr %table, ptr %slot) {
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %slot
  %p = load ptr, ptr %table
  %x = load i32, ptr %p
  ret void
}

; CHECK-LABEL: @callee
; CHECK: store i32 1, ptr addrspace(3)
; CHECK: store i32 2, ptr %mixed
define internal void @callee(ptr %shared, ptr %mixed) {
  store i32 1, ptr %shared
  store i32 2, ptr %mixed
  ret void
}

define ptx_kernel void @caller(ptr %global) {
  %shared = addrspacecast ptr addrspace(3) @tile to ptr
  call void @callee(ptr %shared, ptr %shared)
  call void @callee(ptr %shared, ptr %global)
  ret void
}
