// C and C++ files go to the host compiler, and link with CUDA ones directly or through a library.
// ON A GPU: -DOFFSET=40 %S/Inputs/offset.c %S/Inputs/print.cpp
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: honecc -lib -DOFFSET=40 %S/Inputs/offset.c %S/Inputs/print.cpp -o libhost.a
// RUN: honecc -O2 -g -m64 -std=c++17 -Xcompiler -Wall,-Werror -cudart shared %s -L. -lhost
// RUN: %emulate ./a.out | FileCheck %s
// CHECK: value 42

extern "C" int offset();
void print(int value);

__device__ int result;
__global__ void addTwo(int value) { result = value + 2; }

int main() {
  addTwo<<<1, 1>>>(offset());
  int value = 0;
  cudaMemcpyFromSymbol(&value, result, sizeof value);
  print(value);
}
