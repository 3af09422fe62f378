// Each device has its own memory, variables and sticky error, and Hone's runtime keeps variants for each.
// NOT ON A GPU: it needs two.
// RUN: honecc -cudart shared %s -o %t
// RUN: env HONE_EMULATOR_DEVICES=2 HONE_SPECIALIZE=off %emulate %t 2>&1 | FileCheck %s
// RUN: env HONE_EMULATOR_DEVICES=2 HONE_SPECIALIZE=eager HONE_LOG=1 %emulate %t 2>&1 \
// RUN:   | FileCheck --check-prefixes=VARIANTS,CHECK %s
// RUN: not env HONE_EMULATOR_DEVICES=two %emulate %t 2>&1 | FileCheck --check-prefix=WRONG %s

// VARIANTS-COUNT-2: hone: accumulate(int*, int): loaded
// WRONG: hone: HONE_EMULATOR_DEVICES=two is not a number from 1 to 16

#include "../Inputs/expect.h"

__device__ int own = 100;
__managed__ int common = 1000;

__global__ void accumulate(int *total, int count) {
  for (int index = 0; index < count; ++index)
    *total += ++own;
  ++common;
}

int readBack(const int *value) {
  int copy = 0;
  SUCCEEDS(cudaMemcpy(&copy, value, sizeof copy, cudaMemcpyDefault));
  return copy;
}

int main() {
  int count = 0, *totals[2], *pinned = nullptr;
  cudaStream_t streams[2];
  cudaEvent_t event;
  SUCCEEDS(cudaGetDeviceCount(&count));
  EXPECT_EQ(count, 2);
  for (int device : {0, 1}) {
    SUCCEEDS(cudaSetDevice(device));
    SUCCEEDS(cudaMalloc(&totals[device], sizeof(int)));
    SUCCEEDS(cudaStreamCreate(&streams[device]));
    SUCCEEDS(cudaMemset(totals[device], 0, sizeof(int)));
    accumulate<<<1, 1, 0, streams[device]>>>(totals[device], 2);
    SUCCEEDS(cudaDeviceSynchronize());
    EXPECT_EQ(readBack(totals[device]), 101 + 102);
  }
  EXPECT_EQ(common, 1002);

  accumulate<<<1, 1, 0, streams[0]>>>(totals[1], 2);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidResourceHandle);
  SUCCEEDS(cudaEventCreate(&event));
  EXPECT_EQ(cudaEventRecord(event, streams[0]), cudaErrorInvalidResourceHandle);
  SUCCEEDS(cudaEventRecord(event, streams[1]));
  SUCCEEDS(cudaStreamWaitEvent(streams[0], event));

  cudaPointerAttributes attributes;
  SUCCEEDS(cudaPointerGetAttributes(&attributes, totals[0]));
  EXPECT_EQ(attributes.device, 0);
  EXPECT(attributes.devicePointer == nullptr);
  EXPECT_EQ(cudaDeviceDisablePeerAccess(0), cudaErrorPeerAccessNotEnabled);
  EXPECT_EQ(cudaDeviceEnablePeerAccess(1, 0), cudaErrorInvalidDevice);
  SUCCEEDS(cudaDeviceEnablePeerAccess(0, 0));
  EXPECT_EQ(cudaDeviceEnablePeerAccess(0, 0), cudaErrorPeerAccessAlreadyEnabled);
  accumulate<<<1, 1>>>(totals[0], 2);
  SUCCEEDS(cudaMemcpyPeer(totals[1], 1, totals[0], 0, sizeof(int)));
  EXPECT_EQ(readBack(totals[1]), 203 + 103 + 104);

  // Pinned memory is for all devices, but access to a peer holds one way.
  SUCCEEDS(cudaMallocHost(&pinned, sizeof(int)));
  *pinned = 0;
  SUCCEEDS(cudaSetDevice(0));
  accumulate<<<1, 1>>>(pinned, 2);
  SUCCEEDS(cudaDeviceSynchronize());
  EXPECT_EQ(*pinned, 103 + 104);
  // CHECK: hone: accumulate(int*, int): an access of 4 bytes to global address
  accumulate<<<1, 1>>>(totals[1], 2);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
  SUCCEEDS(cudaSetDevice(1));
  SUCCEEDS(cudaDeviceSynchronize());

  // The other device outlives a reset, as do the managed variables that both use.
  SUCCEEDS(cudaSetDevice(0));
  SUCCEEDS(cudaDeviceReset());
  SUCCEEDS(cudaSetDevice(1));
  common = 0;
  accumulate<<<1, 1>>>(totals[1], 2);
  EXPECT_EQ(readBack(totals[1]), 410 + 105 + 106);
  SUCCEEDS(cudaSetDevice(0));
  accumulate<<<1, 1>>>(pinned, 1);
  SUCCEEDS(cudaDeviceSynchronize());
  EXPECT_EQ(*pinned, 207 + 101);
  EXPECT_EQ(common, 2);
  // CHECK: done
  std::puts("done");
}
