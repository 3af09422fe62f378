// An insertion sort walks a pointer down to one before its array, and a search does so in a kernel's parameter. The
// addresses of these state spaces do not start at 0 on an H100, so the pointer does not wrap.
// ON A GPU: -arch=sm_90
// RUN: nvcc -arch=sm_90 -cudart shared %s -o %t.nvcc && %emulate %t.nvcc && %emulate --check %t.nvcc
// RUN: honecc -arch=sm_90 -cudart shared %s -o %t && %emulate %t

#include "Inputs/managed.cuh"

constexpr int length = 8;

struct Values {
  int values[length];
};

__device__ int smallest(int *sorted, const int *in, int count) {
  for (int index = 0; index < count; ++index) {
    int *place = sorted + index - 1;
    for (; place >= sorted && *place > in[index]; --place)
      place[1] = *place;
    place[1] = in[index];
  }
  return sorted[count - length];
}

__global__ void inLocal(int *out, const int *in, int count) {
  int own[length];
  *out = smallest(own, in, count);
}

__global__ void inShared(int *out, const int *in, int count) {
  __shared__ int common[length];
  *out = smallest(common, in, count);
}

__global__ void inParameter(const __grid_constant__ Values given, int *out, int count) {
  const int *place = given.values + count - 1;
  while (place >= given.values && *place != 0)
    --place;
  *out = place - given.values;
}

int main() {
  int *out = managed<int>(3), *in = managed<int>(length);
  Values values;
  for (int index = 0; index < length; ++index)
    values.values[index] = in[index] = 19 - index;
  inLocal<<<1, 1>>>(out, in, length);
  inShared<<<1, 1>>>(out + 1, in, length);
  inParameter<<<1, 1>>>(values, out + 2, length);
  finish();
  EXPECT(out[0] == 12 && out[1] == 12 && out[2] == -1);
}
