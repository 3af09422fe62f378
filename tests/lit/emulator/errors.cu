// A kernel's fault is CUDA's error and one line. What the emulator lacks ends the program with one line.
// NOT ON A GPU: it checks the emulator's messages.
// RUN: nvcc -cudart shared -lineinfo -arch=sm_80 %s -o %t
// RUN: not %emulate --check %t overrun 2>&1 | FileCheck --check-prefix=BOUNDS %s
// RUN: %emulate %t heap 2>&1 | FileCheck --check-prefix=HEAP %s
// RUN: %emulate %t freed 2>&1 | FileCheck --check-prefix=HEAP %s
// RUN: %emulate %t overrun 2>&1 | FileCheck --check-prefix=BOUNDS %s
// RUN: %emulate %t assert 2>&1 | FileCheck --check-prefix=ASSERT %s
// RUN: %emulate %t registers 2>&1 | FileCheck --check-prefix=REGISTERS %s
// RUN: not %emulate %t instruction 2>&1 | FileCheck --check-prefix=OPCODE %s
// RUN: not %emulate %t call 2>&1 | FileCheck --check-prefix=CALL %s
// RUN: not env HONE_EMULATOR_ARCH=sm_75 %emulate %t assert 2>&1 | FileCheck --check-prefix=TOO-NEW %s
// RUN: not env HONE_EMULATOR_ARCH=gpu %emulate %t assert 2>&1 | FileCheck --check-prefix=UNKNOWN %s

// TOO-NEW: hone: the program holds no PTX that the emulated sm_75 can run. {{.*}} with -arch=sm_75
// UNKNOWN: hone: HONE_EMULATOR_ARCH=gpu is none of T4 (sm_75),

#include <cassert>
#include <cstdio>
#include <string>

__global__ void overrun(int *values) {
  // BOUNDS: hone: overrun(int*): an access of 4 bytes to global address 0x{{.*}} is out of bounds,
  // BOUNDS-SAME: in block (1,0,0), thread (36,0,0), at {{.*}}errors.cu:[[@LINE+2]]
  // BOUNDS: status cudaErrorIllegalAddress
  values[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}

// ASSERT: errors.cu:[[@LINE+3]]: void doubt(): block: [0,0,0], thread: [1,0,0]
// ASSERT-SAME: Assertion `threadIdx.x != 1` failed.
// ASSERT: status cudaErrorAssert
__global__ void doubt() { assert(threadIdx.x != 1); }

// REGISTERS: status cudaErrorLaunchOutOfResources
__global__ void hoard(volatile int *values) {
  int held[100];
#pragma unroll
  for (int index = 0; index < 100; ++index)
    held[index] = *values;
#pragma unroll
  for (int index = 0; index < 100; ++index)
    *values = held[index];
}

// OPCODE: hone: exotic(): the emulator does not support the instruction istypep.texref,
// OPCODE-SAME: at {{.*}}errors.cu:[[@LINE+1]]
__global__ void exotic() { asm volatile("{ .reg .pred p; istypep.texref p, %0; }" ::"l"(0L)); }

// HEAP: hone: misuseHeap(int, bool): an access of 1 bytes to global address 0x{{.*}} is out of bounds
// HEAP: status cudaErrorIllegalAddress
__global__ void misuseHeap(int index, bool frees) {
  auto *bytes = static_cast<volatile char *>(malloc(10));
  bytes[0] = 1;
  if (frees)
    free(const_cast<char *>(bytes));
  bytes[index] = 1;
}

int main(int, char **arguments) {
  const std::string mode = arguments[1];
  int *values = nullptr;
  cudaMalloc(&values, 100 * sizeof(int));
  if (mode == "overrun")
    overrun<<<2, 64>>>(values);
  if (mode == "heap" || mode == "freed")
    misuseHeap<<<1, 1>>>(mode == "heap" ? 10 : 9, mode == "freed");
  if (mode == "assert")
    doubt<<<1, 2>>>();
  if (mode == "registers")
    hoard<<<1, 1024>>>(values);
  if (mode == "instruction")
    exotic<<<1, 1>>>();
  // CALL: hone: the emulator does not support cudaDestroyExternalMemory
  if (mode == "call")
    cudaDestroyExternalMemory(nullptr);
  cudaDeviceSynchronize();
  std::printf("status %s\n", cudaGetErrorName(cudaGetLastError()));
}
