// A split kernel is one launch to the program: in its stream, between its events, in a graph, and with its errors.
// ON A GPU: -I %S/Inputs
// RUN: %build
// RUN: %run-as-branch %t
// RUN: %forms | FileCheck %s -DFORM=branch
// RUN: %run-as-list %t
// RUN: %forms | FileCheck %s -DFORM=list
// RUN: env HONE_FORM=lsit %run-eager %t && grep "HONE_FORM=lsit is taken as plain: 'lsit' is not one of .*list" %t.log
// CHECK: step: {{.*}}[[FORM]]_light={{[1-9]}}
#include "arms.h"

constexpr int count = 512;

__global__ void step(const int *mask, const float *in, float *out, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = mask[i] ? heavy(in[i] * 1e-3f, steps) : in[i] + 1;
}

int main() {
  const int *mask = upload(scatteredMask(count));
  const float *start = upload(counting<float>(count));
  float *middle = zeros<float>(count), *end = zeros<float>(count);
  cudaStream_t first, second;
  cudaEvent_t done;
  CUDA(cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking));
  CUDA(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
  CUDA(cudaEventCreate(&done));
  const auto enqueue = [&](cudaStream_t last) {
    CUDA(cudaMemsetAsync(middle, 0, count * sizeof(float), first));
    step<<<2, 256, 0, first>>>(mask, start, middle, 3);
    CUDA(cudaEventRecord(done, first));
    CUDA(cudaStreamWaitEvent(last, done));
    step<<<2, 256, 0, last>>>(mask, middle, end, 3);
  };

  // A graph holds the generic kernel, and so gives the reference.
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  size_t nodes = 0;
  CUDA(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  enqueue(first);
  CUDA(cudaStreamEndCapture(first, &graph));
  CUDA(cudaGraphGetNodes(graph, nullptr, &nodes));
  EXPECT(nodes == 3);
  CUDA(cudaGraphInstantiate(&runnable, graph));
  CUDA(cudaGraphLaunch(runnable, first));
  CUDA(cudaDeviceSynchronize());
  const std::vector<float> expected = download(end, count);

  CUDA(cudaEventCreate(&done));
  for (const cudaStream_t last : {first, second, first}) {
    CUDA(cudaMemsetAsync(end, 0, count * sizeof(float), first));
    enqueue(last);
    CUDA(cudaStreamSynchronize(last));
    EXPECT(download(end, count) == expected);
  }

  step<<<2, 2048, 0, first>>>(mask, start, middle, 3);
  EXPECT(cudaGetLastError() != cudaSuccess);
  step<<<2, 256, 0, first>>>(mask, start, middle, 3);
  CUDA(cudaGetLastError());
  CUDA(cudaDeviceSynchronize());
}
