; RUN: %opt -passes=hone-inline %s | FileCheck %s --check-prefix=INLINED
; RUN: %opt -passes=hone-bound-recursive-writes %s | FileCheck %s --check-prefix=WRITES
; RUN: %opt -passes=hone-copy-method-arguments %s | FileCheck %s --check-prefix=COPIED
; RUN: %opt -passes=hone-cap-recursive-kernels %s | FileCheck %s --check-prefix=CAPPED
target triple = "nvptx64-nvidia-cuda"

@count = global i32 0

define void @leaf(ptr %hit) {
  store i32 7, ptr %hit
  ret void
}

; INLINED-LABEL: @trace
; INLINED: call void @trace(ptr %next, ptr %hit) [[KEPT:#[0-9]+]]
; WRITES: Function Attrs: memory(read, argmem: readwrite, inaccessiblemem: readwrite
; WRITES-NEXT: define void @trace(
define void @trace(ptr readonly %list, ptr captures(none) %hit) {
  %next = load ptr, ptr %list
  call void @trace(ptr %next, ptr %hit) "hone-method"
  store i32 1, ptr %hit
  ret void
}

; WRITES-NOT: Function Attrs
; WRITES: define void @counting(
define void @counting() {
  call void @counting()
  store i32 1, ptr @count
  ret void
}

; Only what was a virtual call is inlined. @leaf may keep its argument, so it gets no copy.
; INLINED-LABEL: @flat
; INLINED: store i32 7, ptr %hit
; INLINED-NEXT: call void @leaf(ptr %out)
; COPIED-LABEL: @flat
; COPIED: call void @leaf(ptr %hit)
; CAPPED: define ptx_kernel void @flat(ptr %out) {
define ptx_kernel void @flat(ptr %out) {
  %hit = alloca i32
  call void @leaf(ptr %hit) "hone-method"
  call void @leaf(ptr %out)
  ret void
}

; A recursive method is inlined once.
; INLINED-LABEL: @deep
; INLINED: load ptr, ptr %list
; INLINED-NEXT: call void @trace(
; INLINED: attributes [[KEPT]] = { noinline
; COPIED-LABEL: @deep
; COPIED: @llvm.memcpy{{.*}}(ptr align 4 [[COPY:%[0-9]+]], ptr align 4 %hit, i64 4,
; COPIED-NEXT: [[ARGUMENT:%.*]] = getelementptr i8, ptr [[COPY]], i64 0
; COPIED-NEXT: call void @trace(ptr %list, ptr [[ARGUMENT]])
; COPIED-NEXT: @llvm.memcpy{{.*}}(ptr align 4 %hit, ptr align 4 [[COPY]], i64 4,
; CAPPED: define ptx_kernel void @deep(ptr %list) [[CAP:#[0-9]+]]
define ptx_kernel void @deep(ptr %list) {
  %hit = alloca i32
  call void @trace(ptr %list, ptr %hit) "hone-method"
  ret void
}

; CAPPED: define ptx_kernel void @bounded(ptr %list) [[BOUND:#[0-9]+]]
; CAPPED-DAG: attributes [[CAP]] = {{.*}}"nvvm.maxnreg"="64"
; CAPPED-DAG: attributes [[BOUND]] = { "nvvm.maxntid"="128" }
define ptx_kernel void @bounded(ptr %list) "nvvm.maxntid"="128" {
  call void @trace(ptr %list, ptr %list) "hone-method"
  ret void
}
