// Device output comes when the host waits, in the order of blocks.
// RUN: nvcc -cudart shared %s -o %t && %emulate %t | FileCheck --match-full-lines --strict-whitespace %s
// NOT ON A GPU: NVIDIA's driver crashes on these conversions, with nvcc's build too

#include <cstdio>

__global__ void speak(const char *missing) {
  const char word[] = {'o', 'k', char('0' + blockIdx.x), 0};
  printf("%s|%5d|%-4x|%lld|%.2f|%c|%hhd|%*d|%s|100%%\n", word, -12, 255U, -1LL << 40, 2.5F, 'z', 257, 3, 7,
         missing);
}

int main() {
  speak<<<2, 1>>>(nullptr);
  puts("launched");
  cudaDeviceSynchronize();
  puts("waited");
}

// CHECK:launched
// CHECK-NEXT:ok0|  -12|ff  |-1099511627776|2.50|z|1|  7|(null)|100%
// CHECK-NEXT:ok1|  -12|ff  |-1099511627776|2.50|z|1|  7|(null)|100%
// CHECK-NEXT:waited
