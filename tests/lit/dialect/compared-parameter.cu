// An assignment operator compares the address of a kernel's parameter with that of its target.
// RUN: %case
// RUN: %case -G
// RUN: honecc -ptx %s -o - | not grep -F .local
#include "Inputs/check.h"

struct Pair {
  int first, second;

  __host__ __device__ Pair &operator=(const Pair &other) {
    if (this != &other) {
      first = other.first;
      second = other.second;
    }
    return *this;
  }
};

struct Job {
  Pair *targets;
  Pair value;
};

__global__ void plain(const Job job, int count) {
  for (int index = 0; index < count; ++index)
    job.targets[index] = job.value;
}

__global__ void constant(const __grid_constant__ Job job) { *job.targets = job.value; }

int main() {
  int *d = deviceInts();
  Pair *pairs = reinterpret_cast<Pair *>(d);
  plain<<<1, 1>>>({pairs, {1, 2}}, 2);
  constant<<<1, 1>>>({pairs + 2, {3, 4}});
  return expect(d, {1, 2, 1, 2, 3, 4});
}
