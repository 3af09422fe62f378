// A host-only class template with a defaulted virtual destructor is explicitly instantiated next to a kernel.
// RUN: %case -std=c++20
#include "Inputs/check.h"

int released = 0;
void release() { released++; }
template <int> constexpr void drop() {
  if (!__builtin_is_constant_evaluated())
    release();
}
struct Handle {
  constexpr ~Handle() { drop<0>(); }
};
template <class T> struct Owner {
  virtual ~Owner() = default;
  Handle h;
};
template struct Owner<int>;
__global__ void k(int *d, int n) { d[0] = n + 1; }

int main() {
  int *d = deviceInts();
  {
    Owner<int> o;
  }
  k<<<1, 1>>>(d, released);
  return expect(d, {2});
}
