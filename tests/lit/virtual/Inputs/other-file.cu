#include "animals.h"

namespace {
struct Pet : Animal {
  __device__ int legs() const override { return count; }
  int count = 8;
};

__global__ void deleteAll(Plain **plain, Final **final, void **spares) {
  delete plain[threadIdx.x];
  delete final[threadIdx.x];
  ::operator delete(spares[threadIdx.x]);
}
} // namespace

__device__ Animal *makeInOtherFile() { return new Pet; }

void deleteInOtherModule(Plain **plain, Final **final, void **spares, int count) {
  deleteAll<<<1, count>>>(plain, final, spares);
}
