// A call follows the vtable pointer, whatever class a cast has claimed for the object.
// RUN: nvcc -arch=sm_80 -cudart shared -I %S/../variants/Inputs %s -o %t && %emulate %t
// RUN: %run-in-auto && %counters | FileCheck %s
// RUN: rm -rf %t.cache && env HONE_CACHE_DIR=%t.cache HONE_SPECIALIZE=eager %emulate %t
// RUN: %honecc --hone-virtual=coal -lineinfo %s -o %t && %emulate %t
// ON A GPU: -I %S/../variants/Inputs
// CHECK: indirect calls: 0;
#include "Inputs/hidden.h"
#include "testing.h"

#include <cassert>

struct Span {
  double low, high, step;
};

__device__ int destroyed;

struct Shape {
  __device__ virtual ~Shape() {}
  __device__ virtual bool isRound() const { return false; }
  __device__ virtual int size() const { return -1; }
  __device__ virtual Span widen(Span span, signed char by) const { return {span.low + by, 0, 0}; }
};
struct Named {
  __device__ virtual int letters() const { return 1; }
};
struct Disc : Shape, Named {
  __device__ bool isRound() const override { return true; }
  __device__ int size() const override { return radius; }
  __device__ Span widen(Span span, signed char by) const override { return {0, span.high + by, 0}; }
  __device__ int letters() const override { return 4; }
  int padding[20], radius = 7;
};
struct Ring : Disc {
  __device__ int size() const override { return 2 * radius; }
};
// It ends before the field that every disc's `size` begins by reading.
struct Box : Shape, Named {
  __device__ int letters() const override { return 3; }
};

// These are related only by their slots.
namespace {
struct Coin {
  __device__ virtual ~Coin() { atomicAdd(&destroyed, 1); }
  __device__ virtual bool rolls() const { return true; }
  __device__ virtual int worth() const { return 5; }
  __device__ virtual Span widen(const Span &span, signed char) const { return span; }
};
} // namespace
struct Bounds {
  float limits[6];
};
struct Token {
  __device__ virtual ~Token() {}
  __device__ virtual void reserved() {}
  __device__ virtual void spare() {}
  __device__ __noinline__ virtual Span widen(Bounds bounds, signed char by) const {
    return {bounds.limits[5] + by};
  }
};
struct Counter {
  __device__ virtual int count() const { return 100; }
};

__global__ void make(Shape **shapes) {
  const int kind = threadIdx.x % 3;
  shapes[threadIdx.x] = kind == 0 ? new Disc : kind == 1 ? static_cast<Shape *>(new Ring) : new Box;
}

// Device code has no dynamic_cast, so it casts first and asks afterwards.
__global__ void downcast(Shape **shapes, int by) {
  const int kind = threadIdx.x % 3;
  const Disc *disc = static_cast<Disc *>(shapes[threadIdx.x]);
  assert(disc->size() == (kind == 2 ? -1 : 7 * (kind + 1)));
  assert(disc->isRound() == (kind != 2));
  const Span span = disc->widen({10, 20, 30}, by);
  assert(span.low == (kind == 2 ? 7 : 0) && span.high == (kind == 2 ? 0 : 17));
}

__global__ void crossHierarchies(Shape **shapes) {
  Named *named = static_cast<Box *>(shapes[threadIdx.x]);
  assert(reinterpret_cast<Counter *>(named)->count() == (threadIdx.x % 3 == 2 ? 3 : 4));
  assert(reinterpret_cast<Named *>(hidden(new Counter))->letters() == 100);
  Shape *coin = reinterpret_cast<Shape *>(hidden(new Coin));
  assert(coin->isRound());
  delete coin;
  const Token token;
  assert(reinterpret_cast<const Shape *>(hidden(&token))->widen({}, 2).low == 2);
  delete shapes[threadIdx.x];
}

__global__ void compareSlots(Shape **shapes) {
  const auto isRoundOf = [&](int index) { return (*reinterpret_cast<void ***>(shapes[index]))[2]; };
  assert(isRoundOf(0) == isRoundOf(1) && isRoundOf(0) != isRoundOf(2));
}

int main() {
  Shape **shapes = zeros<Shape *>(32);
  make<<<1, 32>>>(shapes);
  downcast<<<1, 32>>>(shapes, -3);
  compareSlots<<<1, 1>>>(shapes);
  crossHierarchies<<<1, 32>>>(shapes);
  int count = 0;
  CUDA(cudaMemcpyFromSymbol(&count, destroyed, sizeof count));
  EXPECT(count == 32);
}
