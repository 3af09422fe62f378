; RUN: %opt -passes=hone-merge-matches,adce %s | FileCheck %s
; If the output may overlap the text, nothing is read ahead.
; RUN: sed 's/"write", i64 1/"write", i64 0/' %s | %opt -passes=hone-merge-matches | not grep speculative

; CHECK: [[LAST:%.*]] = add i64 %i, 2
; CHECK: icmp ult i64 [[LAST]], %n
; CHECK: icmp ult i64 {{.*}} @"hone_extra$0"
; CHECK: [[WORD:%.*]] = call i32 @llvm.fshr.i32
; CHECK-NOT: load
; CHECK: and i32 [[WORD]], 16777215
; CHECK-NEXT: icmp eq i32 {{.*}}, 4606279
; CHECK-NOT: load
; CHECK: and i32 [[WORD]], 16777215
; CHECK-NEXT: icmp eq i32 {{.*}}, 5262658
; CHECK-NOT: load
; CHECK: !hone.arguments
define ptx_kernel void @kernel(ptr %s, i64 %i, i64 %n, ptr %out) {
entry:
  %at = getelementptr i8, ptr %s, i64 %i
  %fits = call i1 @hone.search.fits()
  br i1 %fits, label %g, label %generic
g:
  %g.byte = load i8, ptr %at
  %g.same = icmp eq i8 %g.byte, 71
  br i1 %g.same, label %i.bound, label %b
i.bound:
  %i1 = add i64 %i, 1
  %i.inside = icmp ult i64 %i1, %n
  br i1 %i.inside, label %i.test, label %b
i.test:
  %i.at = getelementptr i8, ptr %at, i64 1
  %i.byte = load i8, ptr %i.at
  %i.differs = icmp ne i8 %i.byte, 73
  %i2 = add i64 %i, 2
  %f.outside = icmp uge i64 %i2, %n
  %i.fails = select i1 %i.differs, i1 true, i1 %f.outside
  br i1 %i.fails, label %b, label %f
f:
  %f.at = getelementptr i8, ptr %at, i64 2
  %f.byte = load i8, ptr %f.at
  %f.same = icmp eq i8 %f.byte, 70
  br i1 %f.same, label %gif, label %b
gif:
  store i32 0, ptr %out
  br label %b
b:
  %b.byte = load i8, ptr %at
  %m.at = getelementptr i8, ptr %at, i64 1
  %m.byte = load i8, ptr %m.at
  %p.at = getelementptr i8, ptr %at, i64 2
  %p.byte = load i8, ptr %p.at
  %b.same = icmp eq i8 %b.byte, 66
  %m.same = icmp eq i8 %m.byte, 77
  %p.same = icmp eq i8 %p.byte, 80
  %bm = and i1 %b.same, %m.same
  %bmp = and i1 %bm, %p.same
  store i1 %bmp, ptr %out
  ret void
generic:
  store i32 -1, ptr %out
  ret void
}

declare i1 @hone.search.fits() memory(inaccessiblemem: readwrite)

!hone.facts = !{!0, !1}
!0 = !{!"parameter", i64 0, i64 0, i64 8, !"unknown", i64 0, !"read", i64 0}
!1 = !{!"parameter", i64 3, i64 0, i64 8, !"unknown", i64 0, !"write", i64 1}
