// The device link closes the world, unless nvcc has made a part of it.
// RUN: %honecc -dc %s -o %t.o && %honecc -dc %S/Inputs/other-file.cu -o %t.other.o
// RUN: %honecc %t.o %t.other.o -o %t && %emulate --report=%t.json %t
// RUN: %counters | FileCheck %s --check-prefix=CLOSED
// RUN: %honecc --hone-virtual=type-pointer %t.o %t.other.o -o %t && %emulate %t
// RUN: %honecc --hone-virtual=coal -dlto -dlink -ptx %t.o %t.other.o -o - | FileCheck %s --check-prefix=PACKED
// RUN: nvcc -arch=sm_80 -dc %S/Inputs/other-file.cu -o %t.nvcc.o
// RUN: %honecc %t.o %t.nvcc.o -o %t && %emulate --report=%t.json %t
// RUN: %counters | FileCheck %s --check-prefix=OPEN
//
// Without it, another module may still free an object, even one whose destructor is virtual.
// RUN: %honecc %s %S/Inputs/other-file.cu -o %t && %emulate --report=%t.json %t
// RUN: %counters | FileCheck %s --check-prefix=CLOSED
// ON A GPU: -I %S/../variants/Inputs -rdc=true %S/Inputs/other-file.cu
// CLOSED: indirect calls: 0;
// OPEN: indirect calls: {{[1-9]}}
// PACKED: __hone_new_object
#include "Inputs/animals.h"
#include "Inputs/hidden.h"
#include "testing.h"

#include <cassert>

// The other file has a class of this name too.
namespace {
struct Pet : Animal {
  __device__ int legs() const override { return 4; }
};
} // namespace

__global__ void countLegs(Plain **plain, Final **final, void **spares) {
  const int i = threadIdx.x;
  plain[i] = new Plain;
  final[i] = new Final;
  spares[i] = new Pet;
  Animal *pet = new Pet;
  assert(hidden(plain[i])->value() == 1 && hidden(i % 2 ? pet : final[i])->legs() == (i % 2 ? 4 : 0));
#ifdef __CUDACC_RDC__
  Animal *other = makeInOtherFile();
  assert(hidden(i % 2 ? pet : other)->legs() == (i % 2 ? 4 : 8));
  delete hidden(other);
#endif
  delete hidden(pet);
}

int main() {
  constexpr int count = 32;
  Plain **plain = zeros<Plain *>(count);
  Final **final = zeros<Final *>(count);
  void **spares = zeros<void *>(count);
  countLegs<<<1, count>>>(plain, final, spares);
  deleteInOtherModule(plain, final, spares, count);
  CUDA(cudaDeviceSynchronize());
}
