// A few survivors keep one class's chunks alive all over the heap. Another class still gets the room between them.
// RUN: %run-in-shared-oa
// ON A GPU: -I %S/../variants/Inputs --hone-virtual=shared-oa
#include "testing.h"

#include <algorithm>
#include <cassert>

struct Larva {
  __device__ virtual ~Larva() {}
  __device__ virtual int legs() const { return 0; }
  char body[100];
};
struct Moth : Larva {
  __device__ int legs() const override { return 6; }
};
// Its constructor is preceded by a copy, as a null pointer to a member is not zero.
struct Tagged : Larva {
  char (Larva::*part)[100];
};

constexpr unsigned count = 48 << 10, survivorSpacing = 64;

__device__ unsigned threadNumber() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <class T> __global__ void fill(Larva **insects) {
  if (!insects[threadNumber()])
    insects[threadNumber()] = new T();
}

__global__ void thin(Larva **insects) {
  if (const unsigned i = threadNumber(); i % survivorSpacing != 0) {
    delete insects[i];
    insects[i] = nullptr;
  }
}

__global__ void countLegs(Larva **insects, int *legs) {
  const Larva *insect = insects[threadNumber()];
  legs[threadNumber()] = insect ? insect->legs() : -1;
}

int main() {
  CUDA(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 4 << 20));
  Larva **insects = zeros<Larva *>(count);
  int *legs = zeros<int>(count);
  const auto countWith = [&](int wanted) {
    countLegs<<<count / 256, 256>>>(insects, legs);
    const std::vector<int> found = download(legs, count);
    return std::count(found.begin(), found.end(), wanted);
  };
  fill<Larva><<<count / 256, 256>>>(insects);
  const auto fit = countWith(0);
  thin<<<count / 256, 256>>>(insects);
  const auto survivors = countWith(0);
  fill<Moth><<<count / 256, 256>>>(insects);
  EXPECT(countWith(0) == survivors && countWith(6) > 0.95 * (fit - survivors));
  fill<Tagged><<<count / 256, 256>>>(insects);
  CUDA(cudaDeviceSynchronize());
}
