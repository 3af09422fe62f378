// `hone inspect` tells Hone's kernels from nvcc's, in whatever holds them.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: honecc -c -DNAME=whole --hone-no-specialize -gencode arch=compute_80,code=sm_80 %s -o whole.o
// RUN: honecc -dc -DNAME=own -Dhelper=main %s -o own.o && nvcc -dc -DNAME=foreign %s -o foreign.o
// RUN: hone inspect whole.o own.o | grep 'Hone built 1 of 1 kernel$' | count 2

// RUN: ar rc all.a whole.o own.o foreign.o && honecc whole.o own.o foreign.o -o program && strip program
// RUN: g++ -c -x c++ /dev/null -o host.o && not hone inspect all.a program host.o | FileCheck --match-full-lines %s
// CHECK: all.a: Hone built 2 of 3 kernels
// CHECK-NEXT: not by Hone: foreign(int*)
// CHECK-NEXT: program: Hone built 2 of 3 kernels
// CHECK-NEXT: not by Hone: foreign(int*)
// CHECK-NEXT: host.o: no kernels

// RUN: not hone inspect host.o
// RUN: not hone inspect %s 2>&1 | grep 'is not a program, library, archive, object or fatbin'
// RUN: head -c 2000 all.a > cut.a && not hone inspect cut.a 2>&1 | grep 'cannot read cut.a: .* damaged'
// RUN: printf '\x50\xed\x55\xba' > hollow.fatbin && truncate -s 16 hollow.fatbin && mkfifo pipe
// RUN: ar rc zeros.a && truncate -s 608 zeros.a && not hone inspect zeros.a 2>&1 | grep 'the archive is damaged'
// RUN: not timeout 20 hone inspect hollow.fatbin pipe . whole.o 2>&1 | FileCheck --check-prefix=BAD %s
// BAD: error: cannot read hollow.fatbin: the device code is damaged
// BAD-NEXT: error: pipe is a pipe or device
// BAD-NEXT: error: . is a folder
// BAD-NEXT: whole.o: Hone built 1 of 1 kernel

__global__ void NAME(int *out) { *out = 1; }

#ifdef helper
int helper() {}
#endif
