// printf stays one function on the host, even in a file whose kernels pass it a structure.
// RUN: %emulate %s -w | FileCheck %s
// CHECK: device 7
// CHECK-NEXT: host 1.5 text
// CHECK-NEXT: pointer
#include <cstdio>

#define SAY(...) std::printf(__VA_ARGS__)

struct Count {
  int value;
};

__global__ void show(Count count) { SAY("device %d\n", count); }

int main() {
  show<<<1, 1>>>({7});
  cudaDeviceSynchronize();
  SAY("host %g %s\n", 1.5f, "text");
  auto print = printf;
  print("pointer\n");
}
