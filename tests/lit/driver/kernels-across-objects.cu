// A kernel may be defined in one compiler's object and launched from another's, g++'s too.
// NOT ON A GPU: it is compiled twice, in two ways.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: for cc in honecc nvcc; do $cc -c -DDEFINE=1 %s -o define-$cc.o && $cc -c %s -o use-$cc.o || exit; done
// RUN: honecc -cudart shared define-honecc.o use-nvcc.o -o first && %emulate ./first | FileCheck %s
// RUN: g++ define-nvcc.o use-honecc.o -L%cuda/lib64 -L%cuda/lib -lcudart -o second
// RUN: %emulate ./second | FileCheck %s
// RUN: honecc -cudart shared -x c++ %s define-honecc.o -o third && %emulate ./third | FileCheck %s
// CHECK: 11 21

// Two libraries with kernels of one name each launch their own.
// RUN: for n in 1 2; do honecc -shared -Xcompiler -fPIC -cudart shared -DDEFINE=$n -Dlaunch=launch$n %s -o $n.so \
// RUN:   || exit; done
// RUN: honecc -cudart shared -DLIBRARIES %s ./1.so ./2.so -o both && %emulate ./both | FileCheck --check-prefix=OWN %s
// OWN: 11 12
// RUN: honecc -c -DDEFINE=1 -device-entity-has-hidden-visibility=true %s -o hidden.o
// RUN: llvm-readelf -s hidden.o | grep 'HIDDEN .* _ZN2n14fillEPi$'
#include <cstdio>
#include <cuda_runtime.h>

namespace n1 {
__global__ void fill(int *out);
}
extern "C" __global__ void plain(int *out);

#ifdef DEFINE
__global__ void n1::fill(int *out) { *out = 10 + DEFINE; }
__global__ void plain(int *out) { *out = 20 + DEFINE; }
void launch(int *out) { n1::fill<<<1, 1>>>(out); }
#else
void launch1(int *out), launch2(int *out);

int main() {
  int *out = nullptr;
  cudaMallocManaged(&out, 2 * sizeof(int));
  int *second = out + 1;
#if defined(LIBRARIES)
  launch1(out);
  launch2(second);
#elif defined(__CUDACC__)
  n1::fill<<<1, 1>>>(out);
  plain<<<1, 1>>>(second);
#else
  void *arguments[] = {&out, &second};
  cudaLaunchKernel(n1::fill, 1, 1, arguments);
  cudaLaunchKernel(plain, 1, 1, arguments + 1);
#endif
  cudaDeviceSynchronize();
  std::printf("%d %d\n", out[0], out[1]);
}
#endif
