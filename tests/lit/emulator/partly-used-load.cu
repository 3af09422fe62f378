// LLVM reads a parameter of 12 bytes with one load of 16. Its unused bytes may lie past the end of the stack.
// RUN: honecc -arch=sm_90 --hone-disable=pass-in-registers -ptx -I %S/../variants/Inputs %s -o - | grep -F 'used_bytes_mask 0xfff"'
// RUN: honecc -arch=sm_90 --hone-disable=pass-in-registers -cudart shared -I %S/../variants/Inputs %s -o %t && %emulate %t
// RUN: %emulate --check %t
#include "testing.h"

struct Triple {
  int x, y, z;
};

__device__ int product;

__device__ __noinline__ void multiply(Triple triple) { product = triple.x * triple.y * triple.z; }

__global__ void run(const Triple *triples) { multiply(triples[threadIdx.x]); }

int main() {
  run<<<1, 1>>>(upload(std::vector<Triple>{{2, 3, 7}}));
  int result = 0;
  CUDA(cudaMemcpyFromSymbol(&result, product, sizeof result));
  EXPECT(result == 42);
}
