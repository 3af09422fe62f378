#include <cstdio>

__global__ void square(int *value) { *value *= *value; }

int main() {
  int value = 7, *device = nullptr;
  cudaMalloc(&device, sizeof value);
  cudaMemcpy(device, &value, sizeof value, cudaMemcpyHostToDevice);
  square<<<1, 1>>>(device);
  cudaMemcpy(&value, device, sizeof value, cudaMemcpyDeviceToHost);
  std::printf("square %d\n", value);
}
