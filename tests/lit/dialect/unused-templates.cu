// An error in a function template counts only if the template is instantiated, however that comes about.
// RUN: %case
// RUN: not honecc -c -DUSED %s -o %t.o 2>&1 | FileCheck --implicit-check-not=error: %s
#include "Inputs/check.h"

// CHECK-DAG: :[[@LINE+1]]:{{.*}} error: use of undeclared identifier 'missing'
template <class T> __global__ void kernel(T *out) { *out = missing; }

template <class T> struct Box {
  // CHECK-DAG: :[[@LINE+2]]:{{.*}} error: no member named 'absent'
  __device__ T broken() {
    return [&] { return this->absent; }();
  }
  __device__ T sound() { return 7; }
};

__global__ void k(int *d) {
  d[0] = Box<int>().sound();
#ifdef USED
  d[1] = Box<int>().broken();
#endif
}

int main() {
  int *d = deviceInts();
  k<<<1, 1>>>(d);
#ifdef USED
  kernel<<<1, 1>>>(d);
#endif
  return expect(d, {7});
}
