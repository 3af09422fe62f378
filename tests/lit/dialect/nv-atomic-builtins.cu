// The __nv_atomic_* builtins with memory-order and scope arguments.
// RUN: %case
#include "Inputs/check.h"

__global__ void k(int *d) {
  __nv_atomic_fetch_add(d, 2, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE);
  __nv_atomic_fetch_max(d + 1, (int)threadIdx.x, __NV_ATOMIC_ACQ_REL, __NV_THREAD_SCOPE_BLOCK);
  __syncthreads();
  if (threadIdx.x == 0) {
    int seen = __nv_atomic_load_n(d, __NV_ATOMIC_ACQUIRE, __NV_THREAD_SCOPE_DEVICE);
    __nv_atomic_store_n(d + 2, seen + 1, __NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_SYSTEM);
  }
}

int main() {
  int *d = deviceInts();
  k<<<1, 8>>>(d);
  return expect(d, {16, 7, 17});
}
