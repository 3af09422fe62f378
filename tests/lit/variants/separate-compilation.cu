// The device link optimises across files. Kernels then have variants that reach into other files, share their
// variables with the generic kernels, and give the bits that nvlink's code gives.
// ON A GPU: -rdc=true -I %S/Inputs %S/Inputs/separate/library.cu %S/Inputs/separate/launched.cu
// RUN: rm -rf %t.dir %t.cache && mkdir %t.dir && cd %t.dir && flags="-arch=sm_80 -cudart shared -I %S/Inputs"
// RUN: honecc $flags -dc %s -o main.o
// RUN: honecc $flags -rdc=true -lib %S/Inputs/separate/library.cu %S/Inputs/separate/launched.cu -o libparts.a
// RUN: honecc $flags --hone-disable=link-files main.o libparts.a -o apart
// RUN: %run-off ./apart > expected
// RUN: FileCheck --check-prefix=OUT %s < expected
// OUT: calls 96 tickets 1100 2101 own 29

// RUN: honecc $flags -dlink --keep main.o -L. -lparts -o link.o
// RUN: grep -w entry a_dlink.compute_80.ptx && not grep -w call a_dlink.compute_80.ptx
// RUN: g++ main.o link.o libparts.a -L%cuda/lib64 -L%cuda/lib -lcudart -o joined
// RUN: %run-off ./joined | diff - expected
// RUN: %run-eager ./joined | diff - expected
// RUN: %launches | FileCheck --check-prefixes=CHECK,JOINED %s
// CHECK: count: generic=0 specialized=2 variants=2;
// JOINED: evaluate: generic=0 specialized=3 variants=3;
// JOINED: take: generic=0 specialized=2
// APART: evaluate: generic=3 specialized=0
// APART: take: generic=2 specialized=0
// JOINED: fill<int>: generic=0 specialized=2
// APART: fill<int>: generic=2 specialized=0
// CHECK: fill<long>: generic=0 specialized=1

// With an object of nvcc's, or one with other numerics, nvlink's code is used. What lies within a file is still
// specialised, but not a template that the other object has too.
// RUN: nvcc $flags -dc %S/Inputs/separate/library.cu -o by-nvcc.o
// RUN: honecc $flags -dc %S/Inputs/separate/launched.cu -o launched.o
// RUN: honecc $flags main.o launched.o by-nvcc.o -o mixed
// RUN: %run-eager ./mixed | diff - expected
// RUN: %launches | FileCheck --check-prefixes=CHECK,APART %s
// RUN: honecc $flags -dc -ftz=true %S/Inputs/separate/library.cu -o flushing.o
// RUN: env HONE_LOG=1 honecc $flags main.o launched.o flushing.o -o unlike 2>&1 | FileCheck --check-prefix=UNLIKE %s
// RUN: %run-eager ./unlike | diff - expected
// RUN: %launches | FileCheck --check-prefixes=CHECK,APART %s
// UNLIKE: not optimising across files: the objects differ in -ftz

// -dlto does it without variants too.
// RUN: honecc $flags -dlto --hone-no-specialize -dlink -ptx %s %S/Inputs/separate/library.cu
// RUN: grep -w entry a_dlink.lto.ptx && not grep -w call a_dlink.lto.ptx
#include "separate/shared.h"
#include "testing.h"

__global__ void store(int *out, int value);

static __device__ int own = 5;

__global__ void evaluate(float *out, int degree) {
  const float x = 1 + 0.013F * static_cast<float>(threadIdx.x);
  // Were this fused with the other file's multiplication, the rounding error would show.
  out[threadIdx.x] = polynomial(x, degree) + 1e6F * (product(x, x) - product(x, out[32] + x));
}

__global__ void take(int *out, int divisor) { *out = nextTicket() * 2 / divisor; }

static __global__ void count(int *out, int divisor) { *out = own += 48 / divisor; }

int main() {
  float *values = zeros<float>(33);
  for (const int degree : {2, 5, 9}) {
    evaluate<<<1, 32>>>(values, degree);
    for (const float value : download(values, 32))
      std::printf("%a\n", value);
  }
  int *out = zeros<int>(32);
  fill<<<1, 32>>>(out, 3);
  EXPECT(download(out, 32)[31] == 10);
  fillFromLibrary(out, 4);
  EXPECT(download(out, 32)[31] == 7);
  fill<<<1, 32>>>(zeros<long>(32), 3);

  store<<<1, 1>>>(out, 77);
  EXPECT(download(out, 1)[0] == 77);
  take<<<1, 1>>>(out, 2);
  take<<<1, 1>>>(out + 1, 2);
  count<<<1, 1>>>(out + 2, 3);
  count<<<1, 1>>>(out + 2, 6);
  const std::vector<int> results = download(out, 3);
  std::printf("calls %d tickets %d %d own %d\n", calls, results[0], results[1], results[2]);
}
