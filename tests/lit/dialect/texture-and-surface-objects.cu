// A surface write in one kernel is read back through a texture object in the next.
// RUN: %case
#include "Inputs/check.h"

__global__ void fill(cudaSurfaceObject_t s) {
  surf2Dwrite(10 * (int)threadIdx.y + (int)threadIdx.x, s, 4 * threadIdx.x, threadIdx.y);
}
__global__ void k(int *d, cudaTextureObject_t t) { d[threadIdx.x] = tex2D<int>(t, threadIdx.x + 0.5f, 2.5f); }

int main() {
  int *d = deviceInts();
  cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  cudaResourceDesc res{};
  res.resType = cudaResourceTypeArray;
  cudaMallocArray(&res.res.array.array, &format, 4, 4, cudaArraySurfaceLoadStore);
  cudaTextureDesc how{};
  cudaSurfaceObject_t s = 0;
  cudaTextureObject_t t = 0;
  cudaCreateSurfaceObject(&s, &res);
  cudaCreateTextureObject(&t, &res, &how, nullptr);
  fill<<<1, dim3(4, 4)>>>(s);
  k<<<1, 4>>>(d, t);
  return expect(d, {20, 21, 22, 23});
}
