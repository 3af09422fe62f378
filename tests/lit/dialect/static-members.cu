// A static member is a constant through any object, and a call may find a member of a dependent base.
// RUN: %case
// RUN: not honecc -ptx -DFIELD %s -o %t.ptx 2>&1 | FileCheck %s
#include "Inputs/check.h"

#include <type_traits>

template <int N> using Int = std::integral_constant<int, N>;

struct Tile {
  static constexpr int rows = 3;
  enum { columns = 5 };
  template <int N> static constexpr __host__ __device__ int times() { return rows * N; }
  int offset;
};

template <class T> struct Base {
  static constexpr bool wide = sizeof(T) > 4;
  static __device__ T flip(T value) { return -value; }
  __device__ T scale(T value) const { return value * factor; }
  T factor = 7;
};

template <class T> struct Slot : Base<T> {
  Tile tile;

  __device__ int words() const {
    if constexpr (this->wide)
      return 2;
    else
      return 1;
  }
  __device__ int cells() const { return Int<tile.rows *this->tile.columns>::value; }
  __device__ T run(T value) const { return flip(value) + scale(value); }
};

template <class T> __device__ int through(const T &reference, const T *pointer) {
  static_assert(reference.rows == 3);
  constexpr int scaled = reference.template times<2>();
#ifdef FIELD
  // CHECK: error: constexpr variable 'offset' must be initialized by a constant expression
  // CHECK-NEXT: offset = reference.offset;
  constexpr int offset = reference.offset;
#endif
  return Int<pointer->columns>::value + scaled + reference.offset;
}

__global__ void k(int *d) {
  const Tile tile{100};
  d[0] = Slot<double>().words() * 10 + Slot<int>().words();
  d[1] = Slot<int>().cells();
  d[2] = Slot<int>().run(2);
  d[3] = through(tile, &tile);
}

int main() {
  int *d = deviceInts();
  k<<<1, 1>>>(d);
  return expect(d, {21, 15, 12, 111});
}
