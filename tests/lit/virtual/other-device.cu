// Each device has its own vtables. With peer access, an object from one still takes calls on another.
// RUN: export HONE_EMULATOR_DEVICES=2 && %run-in-auto
// NOT ON A GPU: it needs two
#include "testing.h"

#include <new>

struct Step {
  __device__ virtual int apply() const { return 5; }
};
struct Leap : Step {
  __device__ int apply() const override { return 500; }
};

__global__ void make(Step *steps) {
  new (steps) Step;
  new (steps + 1) Leap;
}
__global__ void apply(const Step *steps, int *out) { out[threadIdx.x] = steps[threadIdx.x].apply(); }

int main() {
  Step *steps = nullptr;
  CUDA(cudaMalloc(&steps, 2 * sizeof *steps));
  make<<<1, 1>>>(steps);
  CUDA(cudaDeviceSynchronize());
  CUDA(cudaSetDevice(1));
  CUDA(cudaDeviceEnablePeerAccess(0, 0));
  int *out = zeros<int>(2);
  apply<<<1, 2>>>(steps, out);
  EXPECT((download(out, 2) == std::vector<int>{5, 500}));
}
