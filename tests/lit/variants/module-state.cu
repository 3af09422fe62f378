// Variants work on the original module's variables, and call through its pointers.
// RUN: %build
// RUN: %run-eager %t | FileCheck %s --check-prefix=OUT
// RUN: %launches | FileCheck %s
// CHECK: callPointer: generic=0 specialized=1
// CHECK: callVirtual: generic=0 specialized=1
// CHECK: count: generic=0 specialized=3
// CHECK: makeObject: generic=0 specialized=1
// CHECK: print: generic=0 specialized=1
// CHECK: tick: generic=0 specialized=2
// CHECK: wide: generic=0 specialized=1
// OUT: 7 is odd
#include "testing.h"

__constant__ int steps[4];
__device__ int tally = 1000;
__device__ int *const tallyAddress = &tally;
__device__ const int primes[] = {2, 3, 5, 7};

__device__ __noinline__ void add(int amount) { tally += amount; }

__global__ void tick(int times) {
  for (int i = 0; i < times; ++i)
    add(steps[i] * primes[i]);
  ++*tallyAddress;
}

__global__ void count(int *out, int divisor) {
  static int calls = 10;
  *out = ++calls / divisor;
}

__global__ void print(int n, int divisor) { printf("%d is %s\n", n, n % divisor ? "odd" : "even"); }

struct Base {
  __device__ virtual int value() const { return 1; }
};
struct Derived : Base {
  __device__ int value() const override { return 20; }
};
__global__ void makeObject(Base **slot, int kind) { *slot = kind ? new Derived : new Base; }
__global__ void callVirtual(Base **slot, int *out, int divisor) { *out = (*slot)->value() / divisor; }

__device__ int thirty() { return 30; }
__device__ int (*function)() = thirty;
__global__ void callPointer(int *out, int divisor) { *out = function() / divisor; }

__global__ void wide(int *out, int last) {
  extern __shared__ int space[];
  for (int i = 0; i <= last; i += 1024)
    space[i] = i;
  __syncthreads();
  *out = space[last];
}

int main() {
  for (const int step : {1, 100}) {
    const int values[] = {step, step, 0, 0};
    CUDA(cudaMemcpyToSymbol(steps, values, sizeof values));
    tick<<<1, 1>>>(2);
  }
  int total = 0;
  CUDA(cudaMemcpyFromSymbol(&total, tally, sizeof total));
  EXPECT(total == 1000 + 5 + 500 + 2);

  int *out = zeros<int>(1);
  for (const int divisor : {2, 3, 1})
    count<<<1, 1>>>(out, divisor);
  EXPECT(download(out, 1)[0] == 13);

  Base **slot = zeros<Base *>(1);
  makeObject<<<1, 1>>>(slot, 1);
  callVirtual<<<1, 1>>>(slot, out, 2);
  EXPECT(download(out, 1)[0] == 10);
  callPointer<<<1, 1>>>(out, 2);
  EXPECT(download(out, 1)[0] == 15);

  CUDA(cudaFuncSetAttribute(wide, cudaFuncAttributeMaxDynamicSharedMemorySize, 80000));
  wide<<<1, 1, 80000>>>(out, 19456);
  EXPECT(download(out, 1)[0] == 19456);

  print<<<1, 1>>>(7, 2);
  CUDA(cudaDeviceSynchronize());
}
