// By default objects are packed only if the program can have no other module, which might free them.
// RUN: %honecc %s -o %t && grep -q __hone_objects %t
// RUN: %honecc -DLOADS %s -o %t && not grep -q __hone_objects %t
// RUN: %honecc -c %s -o %t.o && not grep -q __hone_objects %t.o
// RUN: %honecc -c -DLOADS --hone-virtual=shared-oa %s -o %t.o && grep -q __hone_objects %t.o
// NOT ON A GPU: it runs no kernel
#include <dlfcn.h>

struct Shape {
  __device__ virtual ~Shape() {}
};

__global__ void make(Shape **shapes) { shapes[threadIdx.x] = new Shape; }

int main(int, char **arguments) {
#ifdef LOADS
  return dlopen(arguments[1], RTLD_NOW) == nullptr;
#endif
}
