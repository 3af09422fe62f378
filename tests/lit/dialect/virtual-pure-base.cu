// Objects of an abstract base with an out-of-line constructor are built in one kernel and called in another.
// RUN: %case
#include "Inputs/check.h"

struct Op {
  int arg;
  __device__ __noinline__ Op(int a) : arg(a) {}
  __device__ virtual int apply(int v) const = 0;
  __device__ virtual ~Op() {}
};
struct Add : Op {
  __device__ Add(int a) : Op(a) {}
  __device__ int apply(int v) const override { return v + arg; }
};
struct Mul : Op {
  __device__ Mul(int a) : Op(a) {}
  __device__ int apply(int v) const override { return v * arg; }
};
__device__ Op *ops[2];
__global__ void make() {
  ops[0] = new Add(3);
  ops[1] = new Mul(4);
}
__global__ void k(int *d) {
  d[threadIdx.x] = ops[threadIdx.x]->apply(10);
  delete ops[threadIdx.x];
}

int main() {
  int *d = deviceInts();
  make<<<1, 1>>>();
  k<<<1, 2>>>(d);
  return expect(d, {13, 40});
}
