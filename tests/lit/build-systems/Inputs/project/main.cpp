#include <cstdio>
#include <cuda_runtime.h>

void launch(int *out);

int main() {
  int value = 14, *out = nullptr;
  cudaMalloc(&out, sizeof value);
  cudaMemcpy(out, &value, sizeof value, cudaMemcpyHostToDevice);
  launch(out);
  const cudaError_t status = cudaMemcpy(&value, out, sizeof value, cudaMemcpyDeviceToHost);
  std::printf("result %d\n", value);
  return status;
}
