// A node of a graph may outlive its buffer, so a search there does not read ahead.
// ON A GPU: -I %S/../splitting/Inputs
// RUN: %build
// RUN: env HONE_SPECIALIZE_DATA=off HONE_FORM=spread8 %run-eager %t
// RUN: %forms | FileCheck %s
// CHECK: findOwn: {{.*}}spread8=1@
// RUN: grep "the bound of a search lies outside its allocation" %t.log
#include "arms.h"

__global__ void findOwn(const int *in, int *out, int n) {
  int j = 0;
  while (j < n && in[j] != threadIdx.x)
    ++j;
  out[threadIdx.x] = j;
}

int main() {
  constexpr int size = 4096, threads = 32;
  const int *in = upload(counting<int>(size));
  int *out = zeros<int>(threads);
  findOwn<<<1, threads>>>(in, out, size);
  EXPECT(download(out, threads) == counting<int>(threads));

  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  CUDA(cudaMemset(out, 0, threads * sizeof(int)));
  CUDA(cudaStreamCreate(&stream));
  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  findOwn<<<1, threads, 0, stream>>>(in, out, size);
  CUDA(cudaStreamEndCapture(stream, &graph));
  CUDA(cudaGraphInstantiate(&executable, graph));
  CUDA(cudaGraphLaunch(executable, stream));
  EXPECT(download(out, threads) == counting<int>(threads));
}
