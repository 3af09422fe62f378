// Each virtual architecture is compiled once with its own macros, and assembled for each real one.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: honecc -fatbin --keep --no-compress -gencode 'arch=compute_80,code=[sm_80,sm_86]' \
// RUN:   -gencode arch=compute_90a,code=sm_90a %s
// RUN: ls | FileCheck --check-prefix=FILES %s
// FILES: architectures.compute_80.ptx
// FILES-NEXT: architectures.compute_90a.ptx
// FILES-NEXT: architectures.fatbin
// FILES-NEXT: architectures.sm_80.cubin
// FILES-NEXT: architectures.sm_86.cubin
// FILES-NEXT: architectures.sm_90a.cubin

// PTX is embedded for the emulator even though only machine code was asked for.
// RUN: llvm-strings architectures.fatbin | FileCheck %s
// CHECK: .target sm_80
// CHECK: st.global.{{.*}}, 800;
// CHECK: .target sm_90a
// CHECK: st.global.{{.*}}, 901;

// RUN: honecc -fatbin --no-compress --hone-no-specialize -gencode arch=compute_80,code=sm_80 \
// RUN:   -gencode arch=compute_90,code=compute_90 %s -o - | llvm-strings | FileCheck --check-prefix=ASKED %s
// ASKED-NOT: .target sm_80
// ASKED: .target sm_90

// RUN: honecc -ptx -arch=compute_100f -DFAMILY %s -o - | FileCheck --check-prefix=FAMILY %s
// FAMILY: .target sm_100f
// FAMILY: st.global.{{.*}}, 1002;

// RUN: not honecc -ptx -arch=all %s 2>&1 | FileCheck --check-prefix=ONE %s
// ONE: honecc: error: -ptx writes code for one architecture

#ifndef FAMILY
constexpr int architectures[] = {__CUDA_ARCH_LIST__};
static_assert(architectures[0] == 800 && architectures[1] == 900);
#endif

__global__ void report(int *out) {
#if __CUDA_HAS_ARCH_SPECIFIC(90) && defined(__CUDA_ARCH_FEAT_SM90_ALL)
  *out = __CUDA_ARCH__ + 1;
#elif __CUDA_ARCH_FAMILY_SPECIFIC__ == 1000 && !defined(__CUDA_ARCH_SPECIFIC__)
  *out = __CUDA_ARCH__ + 2;
#else
  *out = __CUDA_ARCH__;
#endif
}
