// The report sums a kernel's launches, those of exit handlers too. A forked child runs but writes none.
// NOT ON A GPU: it reads HONE_REPORT, and launches in a forked child.
// RUN: nvcc -cudart shared %s -o %t
// RUN: rm -f %t.json
// RUN: env HONE_EMULATOR_THREADS=2 %emulate --report=%t.json %t && FileCheck %s < %t.json
// RUN: %emulate --report=%t.json %t idle && FileCheck --check-prefix=IDLE %s < %t.json

// CHECK: "device": "emulator"
// CHECK: "name": "count(int*)"
// CHECK-NEXT: "variant": "generic"
// CHECK-NEXT: "launches": 2,
// CHECK-NEXT: "registers": {{[1-9][0-9]*}},
// CHECK-NEXT: "issue_cost": {{[1-9][0-9]*}},
// CHECK-NEXT: "warp_instructions": {{[1-9][0-9]*}},
// CHECK-NEXT: "global_sectors": 16,
// CHECK-NEXT: "local_sectors": 0,
// CHECK-NEXT: "divergent_branches": 8,
// CHECK-NEXT: "indirect_calls": 0,
// CHECK-NEXT: "shared_wavefronts": 0,
// CHECK-NEXT: "global_loads": 8,
// CHECK-NEXT: "global_stores": 8,
// CHECK-NEXT: "l2_sectors_read": 8,
// CHECK-NEXT: "l2_sectors_written": 8,
// CHECK-NEXT: "sass_instructions": {{[1-9][0-9]}},
// CHECK-NEXT: "modelled_ns": {{[45][0-9][0-9][0-9]}},
// CHECK-NEXT: "first_modelled_ns": 2{{[0-9][0-9][0-9]}},
// CHECK-NEXT: "limiter": "launch"{{$}}
// IDLE: "kernels": []

#include "Inputs/managed.cuh"

#include <sys/wait.h>
#include <unistd.h>

__global__ void count(int *values) {
  if (threadIdx.x < 8)
    ++values[blockIdx.x * 8 + threadIdx.x];
}

int *values;

void launch() { count<<<4, 32>>>(values); }

int main(int argumentCount, char **) {
  if (argumentCount > 1)
    return 0;
  values = managed<int>(32);
  launch();
  if (fork() == 0) {
    launch();
    finish();
    EXPECT(values[31] == 2);
    return 0;
  }
  int status = -1;
  wait(&status);
  EXPECT(status == 0);
  EXPECT(access(getenv("HONE_REPORT"), F_OK) != 0);
  atexit(launch);
}
