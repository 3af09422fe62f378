#pragma once

extern __managed__ int calls;
__device__ float polynomial(float x, int degree);
__device__ float product(float a, float b);
__device__ int nextTicket();
void fillFromLibrary(int *out, int divisor);

template <class T> __global__ void fill(T *out, int divisor) { out[threadIdx.x] = threadIdx.x / divisor; }
