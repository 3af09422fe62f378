// What Clang alone would drop or strengthen is in the PTX as it is in nvcc's.
// RUN: honecc -ptx -arch=sm_90 --restrict %s -o - | FileCheck %s

// CHECK: .attribute(.managed) {{.*}} counter
__managed__ int counter;

// CHECK-LABEL: .entry limited
// CHECK: .maxnreg 40
extern "C" __global__ void __maxnreg__(40) limited() { ++counter; }

// CHECK-LABEL: .entry exchange
// CHECK-NOT: {{fence|membar}}
// CHECK: atom.{{.*}}global.cas.b32
extern "C" __global__ void exchange(int *p) { p[1] = atomicCAS(p, 1, 2); }

// CHECK-LABEL: .entry withoutOperands
// CHECK: .reg .u32 %first, %second;
extern "C" __global__ void withoutOperands() { asm volatile(".reg .u32 %first, %%second;"); }

// CHECK-LABEL: .entry restricted
// CHECK: ld.global.nc
extern "C" __global__ void restricted(int *to, const int *from) { *to = *from; }

// CHECK-LABEL: .entry _Z9clusteredILi4EEvv
// CHECK: .reqnctapercluster 4, 2
template <int Width> __global__ void __cluster_dims__(Width, 2) clustered() {}
template __global__ void clustered<4>();
