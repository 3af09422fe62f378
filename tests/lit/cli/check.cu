// How hone run --check ends, and that Ctrl-C stops a kernel that would run for hours.
// NOT ON A GPU: the kernels are wrong.
// RUN: rm -rf %t && mkdir %t && cd %t && mkfifo started && nvcc -cudart shared %s -o app
// RUN: %emulate --check ./app none 2>&1 | count 0

// The program's own failure is kept. A finding in a script's child counts, however that ends.
// RUN: sh -c '%emulate --check ./app race 7; echo status $?' 2>&1 | FileCheck -DSTATUS=7 %s
// RUN: sh -c '%emulate --check sh -c "./app race; true"; echo status $?' 2>&1 | FileCheck -DSTATUS=1 %s
// CHECK: hone: race(int*): a race on shared address 0x400: {{.*}}, at PTX line
// CHECK-NEXT: hone: the check made 1 finding{{$}}
// CHECK-NEXT: status [[STATUS]]

// RUN: env TMPDIR=%t python3 %S/Inputs/interrupt.py started %emulate ./app endless | FileCheck --check-prefix=STOP %s
// RUN: env TMPDIR=%t python3 %S/Inputs/interrupt.py started %emulate --check ./app endless | FileCheck --check-prefix=STOP %s
// STOP: status -2

#include <cstdio>
#include <string>
#include <thread>
#include <unistd.h>

__global__ void race(int *out) {
  __shared__ volatile int last;
  last = threadIdx.x;
  __syncthreads();
  *out = last;
}

__global__ void endless(volatile int *out) {
  for (unsigned long long round = 1; round != 0; ++round)
    *out = round | 1;
}

int main(int count, char **arguments) {
  const std::string mode = arguments[1];
  int *out = nullptr;
  cudaMallocHost(&out, sizeof(int));
  *out = 0;
  if (mode == "race")
    race<<<1, 2>>>(out);
  if (mode == "endless") {
    std::thread([=] {
      while (*static_cast<volatile int *>(out) == 0)
        usleep(1000);
      std::fopen("started", "r");
    }).detach();
    endless<<<4, 64>>>(out);
  }
  cudaDeviceSynchronize();
  _exit(count > 2 ? std::stoi(arguments[2]) : 0);
}
