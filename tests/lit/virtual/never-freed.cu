// A program that frees nothing has its chunks in the heap. They hold more objects than malloc would.
// RUN: %run-in-auto
// ON A GPU: -I %S/../variants/Inputs
#include "testing.h"

#include <algorithm>

// It just fills two units of the heap, so malloc wastes little on it.
struct Record {
  __device__ virtual int first() const { return fields[0]; }
  char fields[136];
};

// With malloc, 45,335 fit the default heap.
constexpr unsigned count = 50 << 10;

__global__ void make(Record **records) { records[blockIdx.x * blockDim.x + threadIdx.x] = new Record; }

int main() {
  Record **records = zeros<Record *>(count);
  make<<<count / 256, 256>>>(records);
  const std::vector<Record *> made = download(records, count);
  EXPECT(std::count(made.begin(), made.end(), nullptr) == 0);
}
