// Integers packed in a word, and arrays whose size a thread decides.
// RUN: %emulate %s -arch=sm_90

#include "Inputs/managed.cuh"

__global__ void packed(unsigned *out, unsigned a, unsigned b) {
  const unsigned values[] = {__vadd4(a, b),  __vaddss4(a, b),  __vsubus2(a, b),         __vavgs4(a, b),
                             __vsadu4(a, b), __vcmplts4(a, b), __vimin_s16x2_relu(a, b)};
  for (const unsigned value : values)
    *out++ = value;
}

__noinline__ __device__ int sumOfSquares(int count) {
  auto *squares = static_cast<volatile int *>(alloca(count * sizeof(int)));
  for (int i = 0; i < count; ++i)
    squares[i] = i * i;
  int sum = count > 1 ? sumOfSquares(1) : 0;
  for (int i = 0; i < count; ++i)
    sum += squares[i];
  return sum;
}

__global__ void stack(unsigned *out) { out[threadIdx.x] = sumOfSquares(threadIdx.x + 1); }

int main() {
  unsigned *out = managed<unsigned>(16);
  packed<<<1, 1>>>(out, 0x7f80'02ff, 0x01ff'0500);
  stack<<<1, 4>>>(out + 7);
  finish();
  for (const unsigned value :
       {0x807f07ffU, 0x7f8007ffU, 0x7d810000U, 0x40bf04ffU, 511U, 0x00ffffffU, 0x01ff02ffU, 0U, 1U, 5U, 14U})
    EXPECT(*out++ == value);
}
