; Strides that are known only at the launch, and indices that may wrap.
; RUN: %opt -disable-output -passes='print<hone-affine-accesses>,print<hone-independence>' %s 2>&1 | FileCheck %s

; An int index of a grid of any size may wrap. Its strides are still known.
; CHECK-LABEL: kernel anyGrid
; CHECK-NEXT: writes 4 at %out + 4*tid.x + 4*ctaid.x*ntid.x modulo 2^34{{$}}
; CHECK: level: warps whole
; CHECK-NEXT: an index may wrap around
define ptx_kernel void @anyGrid(ptr %out) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %threads = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %first = mul i32 %block, %threads
  %i = add i32 %first, %thread
  %element = getelementptr i32, ptr %out, i32 %i
  store i32 0, ptr %element
  ret void
}

; A grid-stride loop, for any block, any grid below 2^21 blocks, and any count.
; CHECK-LABEL: kernel gridStride
; CHECK-NEXT: writes 4 at %out + 4*tid.x + 4*ctaid.x*ntid.x + 4*ntid.x*nctaid.x*trip1{{$}}
; CHECK: level: free mapping
define ptx_kernel void @gridStride(ptr %out, i32 %n) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %threads = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %block = call range(i32 0, 2097151) i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %blocks = call range(i32 1, 2097152) i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
  %first = mul i32 %block, %threads
  %start = add i32 %first, %thread
  %step = mul i32 %blocks, %threads
  %any = icmp slt i32 %start, %n
  br i1 %any, label %loop, label %done
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %loop ]
  %element = getelementptr i32, ptr %out, i32 %i
  store i32 0, ptr %element
  %next = add nsw i32 %i, %step
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: kernel pitched
; CHECK-NEXT: writes 4 at %out + 4*tid.x + 4*ctaid.x*v1{{$}}
; CHECK-NEXT: v1 is uniform, {{.*}}: %width
; CHECK: level: free mapping
define ptx_kernel void @pitched(ptr %out, i32 %width) {
entry:
  %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %y = call range(i32 0, 1000) i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %inside = icmp slt i32 %x, %width
  br i1 %inside, label %write, label %done
write:
  %row = sext i32 %y to i64
  %pitch = sext i32 %width to i64
  %start = mul i64 %row, %pitch
  %element = getelementptr i32, ptr %out, i64 %start
  %address = getelementptr i32, ptr %element, i32 %x
  store i32 0, ptr %address
  br label %done
done:
  ret void
}

; Each thread may have loaded another pointer.
; CHECK-LABEL: kernel loaded
; CHECK: writes 4 at %out + 4*tid.x, not affine
; CHECK: level: warps whole
; CHECK-NEXT: a pointer that it loads or chooses
define ptx_kernel void @loaded(ptr addrspace(4) %table) {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %entry = getelementptr ptr, ptr addrspace(4) %table, i32 %x
  %out = load ptr, ptr addrspace(4) %entry
  %element = getelementptr i32, ptr %out, i32 %x
  store i32 0, ptr %element
  ret void
}

; CHECK-LABEL: kernel lane
; CHECK: level: warps whole
; CHECK-NEXT: may ask which thread it is: {{.*}}laneid
define ptx_kernel void @lane() {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  ret void
}

; CHECK-LABEL: kernel clusters
; CHECK: level: nothing
define ptx_kernel void @clusters() "nvvm.cluster_dim"="2,1,1" {
  ret void
}
