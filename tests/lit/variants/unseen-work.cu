// A load waits for all work in the context, so the default mode makes none while a graph may be waiting for the
// program. The variants still come: after a wait for the device, and in a second run from the start.
// RUN: %build && %doctor && rm -r %t.cache/variants
// RUN: %run-auto %t %t.cache/variants
// RUN: %launches | FileCheck %s --check-prefix=COLD
// RUN: env HONE_FORM=plain %run-auto %t
// RUN: %launches | FileCheck %s --check-prefix=WARM
// RUN: env CUDA_MODULE_LOADING=EAGER %run-auto %t
// ON A GPU: -I %S/Inputs
// COLD: work: generic={{[1-9][0-9]*}} specialized={{[1-9][0-9]*}} variants=1;
// WARM: work: generic=0 specialized=41 variants=1;
#include "testing.h"

#include <unistd.h>

__global__ void receive(volatile int *ready) {
  while (*ready == 0) {
  }
}

__global__ void work(int *out, int divisor) { out[threadIdx.x] = threadIdx.x / divisor; }

int main(int argc, char **argv) {
  volatile int *ready = nullptr;
  int *out = zeros<int>(64);
  cudaStream_t own, side;
  cudaGraph_t graph;
  cudaGraphExec_t posted;
  CUDA(
      cudaHostAlloc(reinterpret_cast<void **>(const_cast<int **>(&ready)), sizeof(int), cudaHostAllocMapped));
  CUDA(cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking));
  CUDA(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
  CUDA(cudaStreamBeginCapture(side, cudaStreamCaptureModeGlobal));
  receive<<<1, 1, 0, side>>>(ready);
  CUDA(cudaStreamEndCapture(side, &graph));
  CUDA(cudaGraphInstantiate(&posted, graph, 0));
  work<<<1, 64, 0, own>>>(out, 3);

  for (int remaining = 40, steps = 0; remaining > 0 && steps < 30000; ++steps) {
    *ready = 0;
    CUDA(cudaGraphLaunch(posted, side));
    work<<<1, 64, 0, own>>>(out, 3);
    *ready = 1;
    CUDA(cudaDeviceSynchronize());
    remaining -= argc < 2 || access(argv[1], F_OK) == 0;
    usleep(2000);
  }
  EXPECT(download(out, 64)[63] == 21);
}
