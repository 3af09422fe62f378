// The address of a __grid_constant__ parameter goes to a non-inlined function; __isGridConstant must agree.
// RUN: %case
#include "Inputs/check.h"

struct Table {
  int v[8];
};
__device__ __noinline__ int pick(const Table *t, int i) { return t->v[i]; }
__global__ void k(int *d, const __grid_constant__ Table t) {
  d[0] = pick(&t, d[0]);
  d[1] = __isGridConstant(&t);
}

int main() {
  int *d = deviceInts({5});
  k<<<1, 1>>>(d, Table{{10, 11, 12, 13, 14, 15, 16, 17}});
  return expect(d, {15, 1});
}
