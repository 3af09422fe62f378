// A loop that never waits for the device gets its variant in its first run, if Hone can see all the work.
// RUN: %build && %doctor
// RUN: env HONE_EMULATOR_SAMPLE=1 %run-auto --busy --sample %t
// RUN: %launches | FileCheck %s --check-prefix=SEEN
// SEEN: spread: generic={{[1-9][0-9]*}} specialized={{[1-9][0-9]*}} variants={{[12]}};

// A stream that has had no launch of Hone's may hold a library's kernel, which a load would wait for.
// RUN: rm -r %t.cache && %doctor
// RUN: env HONE_EMULATOR_SAMPLE=1 %run-auto --busy --sample %t another-stream
// RUN: %launches | FileCheck %s --check-prefix=UNSEEN
// UNSEEN: spread: generic=24 specialized=0
// NOT ON A GPU: it counts on the emulator to skip most of each launch
#include "testing.h"

/// A launch takes a GPU about half a second.
__global__ void spread(unsigned *out, unsigned divisor) {
  if (blockIdx.x % divisor == divisor)
    out[threadIdx.x] = blockIdx.x / divisor;
}

int main(int argc, char **) {
  unsigned *out = zeros<unsigned>(1024);
  if (cudaStream_t stream; argc > 1)
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  for (int launch = 0; launch < 24; ++launch)
    spread<<<1 << 28, 1024>>>(out, 7);
  CUDA(cudaStreamSynchronize(nullptr));
}
