// A template for both sides may call a constexpr __device__ function on the host, as under nvcc.
// RUN: %case
#include "Inputs/check.h"

constexpr __device__ int twice(int x) { return 2 * x; }

struct Portable {
  constexpr __device__ int operator()(int x) const { return twice(x) + 1; }
};

struct Lane {
  template <class T> constexpr __device__ int operator()(T x) const { return x + threadIdx.x; }
};

template <class F> __host__ __device__ int apply(F function, int x) { return function(x); }

__global__ void run(int *out, int fromHost) {
  out[0] = fromHost;
  out[1] = apply(Portable(), 5);
  out[2] = apply(Lane(), 4);
}

int main(int count, char **) {
  if (count > 5)
    return apply(Lane(), count);
  int *d = deviceInts();
  run<<<1, 1>>>(d, apply(Portable(), count));
  return expect(d, {3, 11, 4});
}
