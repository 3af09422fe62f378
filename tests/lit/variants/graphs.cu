// Graphs run variants, and a node that is read, changed or updated behaves as with nvcc.
// RUN: %build
// RUN: %run-off %t
// RUN: %run-eager %t
// RUN: %launches | FileCheck %s
// CHECK: added: generic=1 specialized=2 variants=1;
// CHECK: nested: generic=0 specialized=1 variants=1;
// CHECK: updated: generic=0 specialized=3 variants=3;

// By default they come with the second run, which checks them aside.
// RUN: rm -r %t.cache && %run-auto %t && grep 'updated(.*): runs generic in a graph: ' %t.log
// RUN: %run-auto %t && grep "updated(.*): the form 'plain' has given the generic kernel's results" %t.log
// RUN: %run-auto %t
// RUN: %launches | FileCheck %s
// ON A GPU: -I %S/Inputs
#include "testing.h"

__device__ int base = 100;

__device__ void write(int *out, int divisor) {
  if (out[threadIdx.x] >= 0)
    out[threadIdx.x] += base + threadIdx.x / divisor;
}
__global__ void added(int *out, int divisor) { write(out, divisor); }
__global__ void nested(int *out, int divisor) { write(out, divisor); }
__global__ void updated(int *out, int divisor) { write(out, divisor); }

cudaStream_t stream;
int *out;

cudaGraph_t capture(void (*kernel)(int *, int), int divisor) {
  cudaGraph_t graph;
  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  kernel<<<1, 64, 0, stream>>>(out, divisor);
  CUDA(cudaStreamEndCapture(stream, &graph));
  return graph;
}

void expectDivisor(cudaGraphExec_t executable, int divisor) {
  const int before = download(out, 64)[63];
  CUDA(cudaGraphLaunch(executable, stream));
  CUDA(cudaStreamSynchronize(stream));
  EXPECT_EQ(download(out, 64)[63] - before, 100 + 63 / divisor);
}

void changeNode() {
  int divisor = 7;
  void *arguments[] = {&out, &divisor};
  cudaKernelNodeParams parameters = {reinterpret_cast<void *>(added), 1, 64, 0, arguments, nullptr}, read;
  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaGraphExec_t executable;
  CUDA(cudaGraphCreate(&graph, 0));
  CUDA(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters));
  CUDA(cudaGraphInstantiate(&executable, graph, 0));
  expectDivisor(executable, 7);

  CUDA(cudaGraphKernelNodeGetParams(node, &read));
  EXPECT(read.func == parameters.func && *static_cast<int *>(read.kernelParams[1]) == 7);
  divisor = 3;
  CUDA(cudaGraphKernelNodeSetParams(node, &parameters));
  expectDivisor(executable, 7);
  CUDA(cudaGraphExecKernelNodeSetParams(executable, node, &parameters));
  expectDivisor(executable, 3);
}

void update() {
  cudaGraphExec_t executable;
  cudaGraph_t first = capture(updated, 2);
  CUDA(cudaGraphInstantiate(&executable, first, 0));
  CUDA(cudaGraphDestroy(first));
  expectDivisor(executable, 2);
  for (const int divisor : {5, 9}) {
    cudaGraphExecUpdateResultInfo result;
    CUDA(cudaGraphExecUpdate(executable, capture(updated, divisor), &result));
    expectDivisor(executable, divisor);
  }
}

void nest() {
  cudaGraph_t outer;
  cudaGraphNode_t node;
  cudaGraphExec_t executable;
  CUDA(cudaGraphCreate(&outer, 0));
  CUDA(cudaGraphAddChildGraphNode(&node, outer, nullptr, 0, capture(nested, 4)));
  CUDA(cudaGraphInstantiate(&executable, outer, 0));
  expectDivisor(executable, 4);
}

int main() {
  out = zeros<int>(64);
  CUDA(cudaStreamCreate(&stream));
  changeNode();
  update();
  nest();
}
