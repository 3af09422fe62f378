// Recursion, virtual and indirect calls, structs by value and the device heap, optimised and not.
// RUN: nvcc -cudart shared %s -o %t && %emulate %t
// RUN: nvcc -cudart shared -G %s -o %t && %emulate %t
// RUN: honecc -cudart shared %s -o %t && %emulate %t

#include "Inputs/managed.cuh"

struct Mixed {
  char small;
  double wide;
  short parts[3];
};

__host__ __device__ __noinline__ Mixed advance(Mixed value, int by) {
  value.parts[by % 3] += value.small++;
  value.wide *= 2;
  return value;
}

__host__ __device__ __noinline__ void collect(int depth, int *sum) {
  int own[3] = {depth, 2 * depth, 0};
  if (depth > 0)
    collect(depth - 1, &own[depth % 3]);
  *sum += own[0] + own[1] + own[2];
}

struct Shape {
  __device__ virtual int area() const = 0;
  __device__ virtual ~Shape() {}
};

struct Square : Shape {
  int side;
  __device__ explicit Square(int side) : side(side) {}
  __device__ int area() const override { return side * side; }
};

struct Point : Shape {
  __device__ int area() const override { return -1; }
};

__device__ int twice(int value) { return 2 * value; }
__device__ int throughShared(int value) {
  __shared__ volatile int slots[64];
  slots[threadIdx.x] = value;
  return slots[threadIdx.x] + 1;
}
__device__ int (*operations[])(int) = {twice, throughShared};

__global__ void create(Shape **shapes) {
  shapes[threadIdx.x] = threadIdx.x % 3 ? static_cast<Shape *>(new Square(threadIdx.x)) : new Point;
}

__global__ void use(Shape **shapes, Mixed start, Mixed *advanced, int3 *results) {
  const int thread = threadIdx.x;
  advanced[thread] = advance(start, thread);
  collect(thread % 11, &results[thread].x);
  results[thread].y = shapes[thread]->area();
  results[thread].z = operations[thread % 2](thread);
  delete shapes[thread];
}

int main() {
  constexpr int threads = 45;
  const Mixed start{3, 0.25, {10, 20, 30}};
  auto *shapes = managed<Shape *>(threads);
  auto *advanced = managed<Mixed>(threads);
  auto *results = managed<int3>(threads);
  create<<<1, threads>>>(shapes);
  use<<<1, threads>>>(shapes, start, advanced, results);
  finish();
  for (int thread = 0; thread < threads; ++thread) {
    EXPECT(advanced[thread].small == 4 && advanced[thread].wide == 0.5);
    EXPECT(advanced[thread].parts[thread % 3] == start.parts[thread % 3] + 3);
    int sum = 0;
    collect(thread % 11, &sum);
    EXPECT(results[thread].x == sum);
    EXPECT(results[thread].y == (thread % 3 ? thread * thread : -1));
    EXPECT(results[thread].z == (thread % 2 ? thread + 1 : 2 * thread));
  }
}
