// A block of 1,024 threads is launched whatever registers Hone's kernel takes: from machine code or from PTX,
// with or without the runtime, and by each way of launching.
// RUN: honecc -arch=sm_90 -cudart shared -I %S/../variants/Inputs %s -o %t && %emulate %t
// RUN: env HONE_RUNTIME=/nowhere %emulate %t
// RUN: honecc -cudart shared -lineinfo --hone-no-specialize -I %S/../variants/Inputs %s -o %t && %emulate %t
// RUN: honecc -arch=sm_90 -rdc=true -cudart shared -I %S/../variants/Inputs %s -o %t && %emulate %t
// A driver that assembles the PTX gets ptxas's options.
// RUN: honecc -arch=compute_80 -maxrregcount=40 -DMOST=40 -cudart shared -I %S/../variants/Inputs %s -o %t
// RUN: %emulate %t
// ON A GPU: -I %S/../variants/Inputs
// ON A GPU: -I %S/../variants/Inputs -arch=sm_75 -lineinfo --hone-no-specialize
// ON A GPU: -I %S/../variants/Inputs -rdc=true
// ON A GPU: -I %S/../variants/Inputs -arch=compute_80 -maxrregcount=40 -DMOST=40
#include "testing.h"

constexpr int threads = 1024, kept = 90, sharedBytes = 60000;
__device__ int launches;

__global__ void reverse(float *values) {
  extern __shared__ char room[];
  float own[kept];
#pragma unroll
  for (int i = 0; i < kept; ++i)
    own[i] = values[i * threads + threadIdx.x];
  room[sharedBytes - 1] = 1;
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kept; ++i)
    values[i * threads + threadIdx.x] = own[kept - 1 - i];
  if (threadIdx.x == 0)
    launches += room[sharedBytes - 1];
}

int main() {
  cudaFuncAttributes attributes;
  CUDA(cudaFuncGetAttributes(&attributes, reverse));
#ifdef MOST
  EXPECT(attributes.numRegs <= MOST);
#else
  EXPECT(attributes.maxThreadsPerBlock < threads);
#endif
  CUDA(cudaFuncSetAttribute(reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, sharedBytes));
  int blocks = 0;
  CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, reverse, threads, sharedBytes));
  EXPECT(blocks == 1);

  float *values = upload(counting<float>(kept * threads));
  void *arguments[] = {&values};
  reverse<<<1, threads, sharedBytes>>>(values);
  const cudaLaunchConfig_t config{1, threads, sharedBytes};
  CUDA(cudaLaunchKernelEx(&config, reverse, values));

  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaGraphExec_t executable;
  const cudaKernelNodeParams parameters{reinterpret_cast<void *>(reverse), 1, threads, sharedBytes,
                                        arguments};
  CUDA(cudaGraphCreate(&graph, 0));
  CUDA(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters));
  cudaGraphNodeParams general{cudaGraphNodeTypeKernel};
  general.kernel = {parameters.func, 1, threads, sharedBytes, arguments};
  cudaGraphNode_t second, third;
  CUDA(cudaGraphAddNode(&second, graph, &node, nullptr, 1, &general));
  CUDA(cudaGraphAddNode(&third, graph, &second, nullptr, 1, &general));
  CUDA(cudaGraphNodeSetParams(second, &general));
  CUDA(cudaGraphInstantiate(&executable, graph, 0));
  CUDA(cudaGraphExecNodeSetParams(executable, third, &general));
  CUDA(cudaGraphLaunch(executable, nullptr));

  EXPECT(download(values, threads)[threads - 1] == kept * threads - 1);
  int count = 0;
  CUDA(cudaMemcpyFromSymbol(&count, launches, sizeof count));
  EXPECT(count == 5);
}
