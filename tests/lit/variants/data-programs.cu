// What is specialised to its data and what is not. Every kernel gives the generic kernel's bits.
// RUN: %build
// RUN: %run-off %t > %t.expected
// RUN: %run-eager %t | diff %t.expected -
// RUN: %folded | FileCheck %s
// CHECK-NOT: {{.}}
// CHECK: bisect: it would gain too little;
// CHECK-NEXT: configured: tables;
// CHECK-NEXT: exchange: tables;
// CHECK-NEXT: forest: it would gain too little;
// CHECK-NEXT: longFilter: its tables are too large to gain from being code;
// CHECK-NEXT: longProgram: tables;
// CHECK-NEXT: machine: tables;
// CHECK-NEXT: mixedConstants: it would still read constant memory in a loop, and more slowly;
// CHECK-NEXT: packedMachine: tables;
// CHECK-NEXT: parseRecords: tables;
// CHECK-NEXT: polynomial: tables;
// CHECK-NEXT: specialValues: tables;
// CHECK-NEXT: splitWarp: threads would reach different copies of a barrier or warp collective;
// CHECK-NOT: {{.}}
#include "testing.h"

#include <cmath>
#include <cstring>

constexpr int threads = 256;

enum Op { Push, Input, Add, Multiply, Duplicate, Swap, Drop, JumpIfPositive, Halt };

/// The jumps go by the data, and one of them backwards.
__global__ void machine(const int *code, const float *in, float *out) {
  float stack[8], *top = stack;
  for (int pc = 0;;)
    switch (code[pc++]) {
    case Push:
      *top++ = code[pc++];
      break;
    case Input:
      *top++ = in[threadIdx.x];
      break;
    case Add:
      --top, top[-1] += top[0];
      break;
    case Multiply:
      --top, top[-1] *= top[0];
      break;
    case Duplicate:
      top[0] = top[-1], ++top;
      break;
    case Swap:
      top[0] = top[-1], top[-1] = top[-2], top[-2] = top[0];
      break;
    case Drop:
      --top;
      break;
    case JumpIfPositive:
      pc = *--top > 0 ? code[pc] : pc + 1;
      break;
    default:
      out[threadIdx.x] = top[-1];
      return;
    }
}

struct Machine {
  int pc = 0, depth = 0;
  float stack[8];

  __device__ void push(float value) { stack[depth++] = value; }
  __device__ float pop() { return stack[--depth]; }
};

__global__ void packedMachine(const int *code, const float *in, float *out) {
  Machine m;
  while (code[m.pc] != Halt)
    if (const int op = code[m.pc++]; op == Push || op == Input)
      m.push(op == Push ? code[m.pc++] : in[threadIdx.x]);
    else if (const float right = m.pop(), left = m.pop(); op == Add)
      m.push(left + right);
    else
      m.push(left * right);
  out[threadIdx.x] = m.pop();
}

/// Past the budget, the loop goes on as it was.
__global__ void longProgram(const unsigned char *code, int length, const float *in, float *out) {
  float x = in[threadIdx.x];
  for (int pc = 0; pc < length; ++pc)
    if (code[pc] == 0)
      x = x * 0.5f + 1;
    else if (code[pc] == 1)
      x = sqrtf(fabsf(x));
    else
      x = x - in[(threadIdx.x + code[pc]) % threads];
  out[threadIdx.x] = x;
}

__global__ void polynomial(const float *coefficients, int degree, const float *in, float *out) {
  float sum = 0;
  for (int k = degree; k >= -degree; --k)
    sum = sum * in[threadIdx.x] * 0.01f + coefficients[k] / (1 + abs(k));
  out[threadIdx.x] = sum;
}

/// The compiler must not fold these as it would like to.
__global__ void specialValues(const float *values, const int *numbers, int count, const float *in,
                              float *out) {
  unsigned hash = 0;
  for (int k = 0; k < count; ++k) {
    hash = hash * 31 + __float_as_uint(values[k] * in[threadIdx.x]);
    hash = hash * 31 + __float_as_uint(values[k] * values[count - 1 - k]);
    hash = hash * 31 + __float_as_uint(__sinf(values[k])) + static_cast<int>(values[k]);
    hash = hash * 31 + (threadIdx.x << numbers[k]) + (1 << numbers[k]) + k / numbers[k] +
           threadIdx.x % numbers[k];
  }
  out[threadIdx.x] = __uint_as_float(hash);
}

struct Field {
  int offset, width;
  bool wanted;
};

__global__ void parseRecords(const Field *schema, int fields, const unsigned char *records, float *out) {
  float sum = 0;
  for (int f = 0; f < fields; ++f) {
    unsigned value = 0;
    for (int k = 0; schema[f].wanted && k < schema[f].width; ++k)
      value = value << 8 | records[threadIdx.x * 16 + schema[f].offset + k];
    sum += value;
  }
  out[threadIdx.x] = sum;
}

struct Settings {
  int width, height, repeats;
};
__constant__ Settings settings = {7, 5, 6};

__global__ void configured(const float *in, float *out) {
  float sum = 0;
  for (int k = 0; k < settings.repeats; ++k)
    sum += in[(threadIdx.x + k) / settings.width % settings.height];
  out[threadIdx.x] = sum;
}

__global__ void exchange(const int *steps, const float *in, float *out) {
  __shared__ float row[threads];
  float x = in[threadIdx.x];
  for (int k = 0; steps[k]; ++k)
    if (steps[k] < 32) {
      x += __shfl_xor_sync(~0U, x, steps[k]);
    } else {
      row[threadIdx.x] = x;
      __syncthreads();
      x -= row[(threadIdx.x + steps[k]) % threads];
      __syncthreads();
    }
  out[threadIdx.x] = x;
}

/// The lanes are at different places in the table when they meet.
__global__ void splitWarp(const int *steps, const float *in, float *out) {
  float x = in[threadIdx.x];
  for (int k = threadIdx.x % 3 ? 0 : 3, round = 0; round < 4; ++round, ++k)
    x += __shfl_xor_sync(~0U, x, 1) / steps[k] + threadIdx.x / steps[k + 1];
  out[threadIdx.x] = x;
}

__global__ void bisect(const float *limits, int count, const float *in, float *out) {
  int low = 0;
  for (int high = count; low < high;)
    if (const int middle = (low + high) / 2; limits[middle] < in[threadIdx.x])
      low = middle + 1;
    else
      high = middle;
  out[threadIdx.x] = low;
}

__global__ void forest(const float *limits, int nodes, const float *in, float *out) {
  int node = 0;
  while (node < nodes)
    node = 2 * node + (in[(threadIdx.x + node) % threads] < limits[node] ? 1 : 2);
  out[threadIdx.x] = node;
}

__global__ void longFilter(const float *taps, int count, const float *in, float *out) {
  float sum = 0;
  for (int k = 0; k < count; ++k)
    sum += taps[k] * in[(threadIdx.x + k) % threads];
  out[threadIdx.x] = sum;
}

__constant__ int weights[16] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3};

__global__ void mixedConstants(int count, float *out) {
  int sum = threadIdx.x;
  for (int k = 0; k < count; ++k)
    sum += weights[k] * weights[sum % 16];
  out[threadIdx.x] = sum;
}

// These are not even looked at: the data chooses the place, or the kernel writes the table or waits for news.

__global__ void automaton(const int *next, const float *in, float *out) {
  int state = 0;
  for (int k = 0; k < 20; ++k)
    state = next[state * 4 + static_cast<int>(fabsf(in[(threadIdx.x + k) % threads])) % 4];
  out[threadIdx.x] = state;
}

__global__ void inPlace(int *steps, float *out) {
  for (int k = 0; steps[k]; ++k)
    out[threadIdx.x] += threadIdx.x / steps[k];
  __syncthreads();
  steps[0] = 5;
}

__global__ void afterFlag(volatile const int *ready, const int *steps, float *out) {
  while (!*ready) {
  }
  for (int k = 0; steps[k]; ++k)
    out[threadIdx.x] += threadIdx.x / steps[k];
}

int main() {
  std::vector<float> ramp(8000);
  std::vector<unsigned char> bytes(8000);
  for (int i = 0; i < 8000; ++i)
    ramp[i] = i * 0.37f - 20, bytes[i] = i * i % 251 % 5;
  const float *in = upload(ramp);
  float *out = zeros<float>(threads);
  const auto show = [&](const char *name) {
    unsigned hash = 0;
    for (const unsigned bits : download(reinterpret_cast<unsigned *>(out), threads))
      hash = (hash ^ hash >> 15) * 1000003 + bits;
    std::printf("%s %08x\n", name, hash);
  };
// The first launch may show that an index from memory could lead anywhere, which the second variant allows for.
#define RUN(kernel, ...)                                                                                     \
  [&](auto... arguments) {                                                                                   \
    for (int launch = 0; launch < 2; ++launch)                                                               \
      kernel<<<1, threads>>>(arguments..., out), show(#kernel);                                              \
  }(__VA_ARGS__)

  // Doubles a sum while it counts the input down, and squares it unless the input is positive.
  RUN(machine,
      upload<int>({Push,      1,        Input,     Swap,           Push, 2,    Multiply, Swap,           Push,
                   -9,        Add,      Duplicate, JumpIfPositive, 3,    Drop, Input,    JumpIfPositive, 20,
                   Duplicate, Multiply, Halt}),
      in);
  RUN(packedMachine, upload<int>({Input, Push, 3, Add, Input, Multiply, Push, 7, Input, Multiply, Add, Halt}),
      in);
  RUN(longProgram, upload(bytes), 4000, in);
  RUN(polynomial, in + 40, 12, in);
  RUN(specialValues, upload<float>({1, -1, 0, -0.f, NAN, INFINITY, 1e-40f, 3e38f, 1e-30f, 2.5f}),
      upload<int>({0, -1, 32, 33, 1, 64, 7, -32, 31, 1 << 31}), 10, in);
  RUN(parseRecords, upload<Field>({{0, 4, true}, {4, 2, false}, {6, 3, true}, {9, 1, true}, {10, 4, true}}),
      5, upload(bytes));
  RUN(configured, in);
  int *steps = upload<int>({1, 2, 40, 4, 8, 100, 16, 33, 0});
  RUN(exchange, steps, in);
  RUN(splitWarp, steps, in);
  RUN(bisect, in, 200, in + 3);
  RUN(forest, in, 127, in + 3);
  RUN(longFilter, in, 3000, in);
  RUN(mixedConstants, 16);
  RUN(automaton, upload<int>({0, 1, 2, 1, 2, 0, 1, 1, 0, 2, 2, 0}), in);
  RUN(inPlace, steps);
  RUN(afterFlag, steps, steps);
}
