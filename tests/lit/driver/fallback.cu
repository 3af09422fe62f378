// --hone-fallback hands nvcc only the files that Hone rejects, and says so.
// NOT ON A GPU: nvcc compiles it.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: not honecc -c %s
// RUN: env NVCC_APPEND_FLAGS=--hone-fallback honecc -rdc=true -cudart shared --hone-disable unroll -DSEVEN=7 \
// RUN:   %s %S/Inputs/scale.cu -o program 2>&1 | FileCheck --implicit-check-not=error --implicit-check-not=warning %s
// RUN: %emulate ./program | grep 'scaled 42'
// RUN: llvm-readelf -S program | grep -F .hone.link
// CHECK: honecc: warning: handing {{.*}}fallback.cu to nvcc, {{.*}}fallback.cu:{{[0-9:]+}} "only for nvcc"

// RUN: honecc --hone-fallback -dc -DSEVEN=7 -MMD -odir . %s && grep 'fallback.o :' fallback.d && test -f fallback.o

// What nvcc rejects too is an error in nvcc's words.
// RUN: not honecc --hone-fallback -dc %s 2>&1 | grep 'identifier "SEVEN" is undefined'

// An option that is refused sends the whole command there.
// RUN: honecc --hone-fallback -ltoir -dlto %S/Inputs/scale.cu 2>&1 | FileCheck --check-prefix=OPTION %s
// RUN: test -s scale.ltoir
// OPTION: warning: handing this command to nvcc, {{.*}} -ltoir is not supported
#ifdef __HONE__
#error "only for nvcc"
#endif

#include <cstdio>

__device__ int scale(int value);

__global__ void print() { printf("scaled %d\n", scale(SEVEN)); }

int main() {
  print<<<1, 1>>>();
  return cudaDeviceSynchronize();
}
