// Programs for sm_100 and sm_120 are compiled, specialised, explained and emulated with those GPUs' own limits.
// NOT ON A GPU: it checks the figures of the emulated devices.
// RUN: rm -rf %t.cache %t.dump
// RUN: honecc -gencode arch=compute_100,code=sm_100 -gencode arch=compute_120,code=sm_120 -cudart shared %s -o %t
// RUN: env HONE_EMULATOR_ARCH=sm_100 %run-eager %t | FileCheck --check-prefix=B200 %s
// RUN: grep 'scale.*: loaded' %t.log && grep '.target sm_100' %t.dump/*.ptx
// RUN: env HONE_EMULATOR_ARCH='RTX 5090' %run-eager %t | FileCheck --check-prefix=RTX5090 %s
// RUN: grep 'scale.*: loaded' %t.log && grep '.target sm_120' %t.dump/*.ptx
// RUN: hone explain -arch=sm_100 %s | grep '100%: 8 blocks of 256 threads on each multiprocessor of the B200'
// RUN: hone explain -arch=sm_110 --block=32 %s | grep '24 blocks of 32 threads on each multiprocessor of sm_110'
// RUN: not env HONE_EMULATOR_ARCH=sm_121 %emulate %t 2>&1 | grep 'sm_121 is none of T4'

// B200: Hone emulator (B200) 10.0: 148 multiprocessors, 232448 bytes, 32 blocks; sum 4032
// RTX5090: Hone emulator (RTX 5090) 12.0: 170 multiprocessors, 101376 bytes, 24 blocks; sum 4032

#include <cstdio>

__global__ void scale(int *out, const int *in, int count) {
  for (int i = 0; i < count; ++i)
    out[threadIdx.x * count + i] = 2 * in[threadIdx.x * count + i];
}

int main() {
  int *in, *out;
  cudaMallocManaged(&in, 64 * sizeof(int));
  cudaMallocManaged(&out, 64 * sizeof(int));
  for (int i = 0; i < 64; ++i)
    in[i] = i;
  scale<<<1, 16>>>(out, in, 4);
  cudaDeviceSynchronize();
  int sum = 0, blocks = 0;
  for (int i = 0; i < 64; ++i)
    sum += out[i];
  cudaDeviceProp device;
  cudaGetDeviceProperties(&device, 0);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, scale, 32, 0);
  printf("%s %d.%d: %d multiprocessors, %zu bytes, %d blocks; sum %d\n", device.name, device.major,
         device.minor, device.multiProcessorCount, device.sharedMemPerBlockOptin, blocks, sum);
}
