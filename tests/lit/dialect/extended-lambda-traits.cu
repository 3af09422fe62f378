// The __nv_is_extended_*_lambda traits tell __device__ from __host__ __device__ closures.
// RUN: %case --extended-lambda
#include "Inputs/check.h"

template <class F> __global__ void k(int *d, F f, int tag) { *d = f(tag); }
template <class F> void run(int *d, F f) {
  k<<<1, 1>>>(d, f,
              __nv_is_extended_device_lambda_closure_type(F) +
                  2 * __nv_is_extended_host_device_lambda_closure_type(F));
}

int main() {
  int *d = deviceInts();
  int base = 100;
  run(d, [=] __device__(int t) { return base + t; });
  run(d + 1, [=] __host__ __device__(int t) { return 2 * base + t; });
  return expect(d, {101, 202});
}
