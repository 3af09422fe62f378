; RUN: %opt -passes=hone-shield-back-end %s | llc -mcpu=sm_80 | FileCheck %s --check-prefix=PTX
; RUN: %opt -passes=hone-shield-indices,separate-const-offset-from-gep,load-store-vectorizer %s | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

; The test looks at all 64 bits of the amount.
; PTX-LABEL: guarded(
; PTX: setp.lt.u64
define i64 @guarded(i64 %x, i64 %n) {
  %inside = icmp ult i64 %n, 64
  %shifted = shl i64 %x, %n
  %result = select i1 %inside, i64 %shifted, i64 0
  ret i64 %result
}

; A narrow sum that cannot wrap still gives its constant to the access.
; CHECK-LABEL: @cannotWrap(
; CHECK: getelementptr {{.*}}i8, {{.*}}, i64 260
define i32 @cannotWrap(ptr addrspace(1) %table, i8 %low) {
  %high = add nuw i8 %low, 65
  %index = zext i8 %high to i64
  %address = getelementptr inbounds i32, ptr addrspace(1) %table, i64 %index
  %value = load i32, ptr addrspace(1) %address
  ret i32 %value
}

; A sequence number near INT_MAX gives a small negative index.
; CHECK-LABEL: @largeOffset(
; CHECK: %sum = add i32 %sequence, 2147483640
define i32 @largeOffset(ptr addrspace(1) %middle, i32 %sequence) {
  %sum = add i32 %sequence, 2147483640
  %index = sext i32 %sum to i64
  %address = getelementptr inbounds i32, ptr addrspace(1) %middle, i64 %index
  %value = load i32, ptr addrspace(1) %address
  ret i32 %value
}
