// By default objects are packed only if the program can have no other module, which might free them.
// RUN: %honecc %s -o %t && grep -q __hone_objects %t
// RUN: %honecc -DLOADS %s -o %t && not grep -q __hone_objects %t
// RUN: %honecc -c %s -o %t.o && not grep -q __hone_objects %t.o
// RUN: %honecc -c -DLOADS --hone-virtual=shared-oa %s -o %t.o && grep -q __hone_objects %t.o
// Object files may come along, unless they hold device code, can load some, or do not show their symbols.
// RUN: echo 'int helper() { return 1; }' > %t.plain.cpp && g++ -c %t.plain.cpp -o %t.plain.o
// RUN: %honecc %s %t.plain.o -o %t && grep -q __hone_objects %t
// RUN: g++ -c -flto %t.plain.cpp -o %t.lto.o
// RUN: %honecc %s %t.lto.o -o %t && not grep -q __hone_objects %t
// RUN: echo 'void *load(const char *name) { return dlopen(name, RTLD_NOW); }' > %t.loads.cpp
// RUN: g++ -c -include dlfcn.h %t.loads.cpp -o %t.loads.o
// RUN: %honecc %s %t.plain.o %t.loads.o -o %t && not grep -q __hone_objects %t
// RUN: echo '__global__ void drop(void *object) { free(object); }' > %t.other.cu && %honecc -c %t.other.cu -o %t.other.o
// RUN: %honecc %s %t.other.o -o %t && not grep -q __hone_objects %t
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
