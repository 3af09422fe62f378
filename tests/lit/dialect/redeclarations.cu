// All declarations of a signature are one function, with the sides of them all.
// RUN: %case
#include "Inputs/check.h"

extern "C" __host__ __device__ int printf(const char *, ...);
extern "C" __host__ __device__ void free(void *) noexcept;

__device__ int deviceFirst();
int deviceFirst() { return 1; }
int hostFirst();
__host__ __device__ int hostFirst() { return 2; }
__host__ __device__ int bothFirst();
__device__ int bothFirst() { return 3; }

template <class T> class Box {
  T value = 4;
  template <class U> friend void store(U *, Box<U>);

public:
  __device__ Box() = default;
  __device__ T get() const;
};
template <class T> T Box<T>::get() const { return value; }
template <class U> __global__ void store(U *out, Box<U> box) { *out = box.value; }

class Secret {
  int value = 5;
  friend int peek(Secret);
};
__device__ int peek(Secret secret) { return secret.value; }

template <class T> __device__ T inherited(T) { return 0; }
template <> int inherited(int) { return 6 + __syncthreads_count(0); }
template <class T> __host__ __device__ T narrowed(T x) { return x; }
template <> __device__ int narrowed(int) { return 7 + __syncthreads_count(0); }
template <class T> __host__ __device__ T instantiated(T x) { return x; }
template int instantiated(int);

// Code that is written for Clang may define a function once for each side.
__host__ int side() { return 0; }
__device__ int side() { return 9; }

__global__ void k(int *d) {
  for (const int value : {deviceFirst(), hostFirst(), bothFirst(), Box<int>().get(), peek({}), inherited(0),
                          narrowed(0), instantiated(8), side()})
    *d++ = value;
}

int main() {
  int *d = deviceInts();
  k<<<1, 1>>>(d);
  store<<<1, 1>>>(d + 9, Box<int>());
  return expect(d, {1, 2, 3, 4, 5, 6, 7, 8, 9, 4}) || deviceFirst() + hostFirst() + bothFirst() != 6 ||
         narrowed(2.0) != 2 || side() != 0;
}
