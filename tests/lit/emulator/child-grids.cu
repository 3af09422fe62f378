// Kernels launch kernels. A tail launch follows all that descends from its parent.
// RUN: nvcc -rdc=true -cudart shared %s -o %t.nvcc && %emulate %t.nvcc
// RUN: honecc -rdc=true -cudart shared %s -o %t && env HONE_SPECIALIZE=eager %emulate %t

#include "Inputs/managed.cuh"

struct Step {
  char depth;
  double weight;
};

__global__ void tree(int *leaves, Step step) {
  if (step.depth == 0)
    atomicAdd(leaves, int(step.weight));
  else
    tree<<<2, 1, 0, cudaStreamFireAndForget>>>(leaves, {char(step.depth - 1), step.weight});
}

__global__ void twice(int *value) { *value *= 2; }

__global__ void root(int *out) {
  twice<<<1, 1, 0, cudaStreamTailLaunch>>>(out);
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  out[1] = 0x301;
  cudaMemsetAsync(reinterpret_cast<char *>(out + 1) + 1, 0, 1, stream);
  twice<<<1, 1, 0, stream>>>(out + 1);
  cudaStreamDestroy(stream);
  tree<<<1, 1>>>(out, {4, 3});
  out[2] = cudaGetLastError();
  twice<<<1, 2000>>>(out);
  out[3] = cudaGetLastError();
  out[4] = cudaGetLastError();
}

int main() {
  int *out = managed<int>(5);
  root<<<1, 1>>>(out);
  finish();
  EXPECT(out[0] == 2 * 3 * 16 && out[1] == 2);
  EXPECT(out[2] == cudaSuccess && out[3] == cudaErrorInvalidConfiguration && out[4] == cudaSuccess);
}
