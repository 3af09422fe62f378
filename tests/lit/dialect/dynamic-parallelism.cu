// A kernel launches a child grid and then a tail-launch grid that reads the result.
// The emulator cannot run this, so the test links it and reads its PTX.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: honecc -rdc=true -lcudadevrt --keep %s && cat *.ptx | FileCheck %s
// CHECK-DAG: call{{.*}}__cudaCDP2GetParameterBuffer
// CHECK-DAG: call{{.*}}__cudaCDP2LaunchDevice
#include "Inputs/check.h"

__global__ void child(int *d, int add) { d[threadIdx.x] = threadIdx.x + add; }
__global__ void last(int *d) { d[3] = d[0] + d[1] + d[2]; }
__global__ void k(int *d) {
  child<<<1, 3>>>(d, 20);
  last<<<1, 1, 0, cudaStreamTailLaunch>>>(d);
}

int main() {
  int *d = deviceInts();
  k<<<1, 1>>>(d);
  return expect(d, {20, 21, 22, 63});
}
