// memcpy puts an object of another class in a packed one's place, or inside it, with no constructor.
// RUN: %run-in-coal && %counters | FileCheck %s
// RUN: %honecc --hone-virtual=type-pointer -DCOPY=__builtin_memcpy %s -o %t && %emulate %t
// RUN: %honecc --hone-virtual=coal -rdc=true -DCOPY=__builtin_memmove %s -o %t && %emulate %t
// ON A GPU: -I %S/../variants/Inputs --hone-virtual=coal
// CHECK: indirect calls: 0;
#include "testing.h"

#include <cassert>

#ifndef COPY
#define COPY memcpy
#endif

struct Shape {
  __device__ virtual ~Shape() {}
  __device__ virtual int corners() const { return 3; }
  int size = 0;
};
struct Square : Shape {
  __device__ int corners() const override { return 4; }
};
struct Crate : Shape {
  __device__ int corners() const override { return 8; }
  alignas(Shape) char contents[sizeof(Shape)];
};

struct Row {
  Shape *overwritten, *square;
  Crate *crate;
};

__global__ void make(Row *rows) { rows[threadIdx.x] = {new Shape, new Square, new Crate}; }

__global__ void copy(Row *rows) {
  const Row &row = rows[threadIdx.x];
  COPY(static_cast<void *>(row.overwritten), static_cast<void *>(row.square), sizeof(Square));
  COPY(row.crate->contents, static_cast<void *>(row.square), sizeof(Square));
}

__global__ void call(Row *rows) {
  const Row &row = rows[threadIdx.x];
  assert(row.overwritten->corners() == 4);
  assert(reinterpret_cast<Shape *>(row.crate->contents)->corners() == 4);
}

int main() {
  Row *rows = zeros<Row>(32);
  make<<<1, 32>>>(rows);
  copy<<<1, 32>>>(rows);
  call<<<1, 32>>>(rows);
  CUDA(cudaDeviceSynchronize());
}
