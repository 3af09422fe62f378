// Each side may name what belongs to the other, so long as it does not run it.
// RUN: %case --extended-lambda
// RUN: not %emulate %t -- call 2>&1 | FileCheck %s
// CHECK: host code called the __device__ function Twice::operator()(int) const
#include "Inputs/check.h"

#include <type_traits>

struct Twice {
  __device__ int operator()(int x) const { return 2 * x; }
};
struct Widen {
  __device__ long operator()(int x) const { return __popc(x); }
};
static_assert(std::is_same_v<std::invoke_result_t<Twice, int>, int>);
template <class F> __host__ __device__ int apply(F f, int x) { return f(x); }

__device__ int lane(int x) { return x % warpSize; }
template <class T> __host__ __device__ int laneIf(bool wanted, T x) { return wanted ? lane(x) : 0; }

int hostOnly() { return 5; }
__host__ __device__ int neverOnDevice() { return hostOnly(); }

// Together these are more than constant memory holds.
extern const int hostTable[20000];
const int hostTable[20000] = {1};
constexpr int deviceTable[20000] = {3, 4};

__global__ void k(int *d) { d[0] = apply(Twice(), deviceTable[d[0]]); }

int main(int count, char **) {
  if (count > 1)
    return apply(Twice(), 0);
  const auto halve = [] __device__(int x) -> float { return x / 2.0f; };
  static_assert(std::is_same_v<decltype(halve(Widen()(1))), float>);
  int *d = deviceInts({hostTable[count - 1]});
  k<<<1, 1>>>(d);
  return expect(d, {8}) || neverOnDevice() != 5 || laneIf(count > 1, 7);
}
