// A sample of a launch's blocks gives about the figures of all.
// NOT ON A GPU: it checks modelled times.
// RUN: honecc -arch=sm_90 -cudart shared %s -o %t
// DEFINE: %{run} = env HONE_SPECIALIZE=off hone run --device=emulator
// RUN: %{run} --report=%t.all.json %t 2>&1 | FileCheck %s --check-prefix=WHOLE
// RUN: %{run} --sample --report=%t.finished.json %t 2>&1 | FileCheck %s --check-prefix=WHOLE
// WHOLE-NOT: sample
// WHOLE: 0 wrong

// RUN: env HONE_EMULATOR_SAMPLE=0 %{run} --sample --report=%t.cut.json %t 2>&1 | FileCheck %s --check-prefix=CUT
// CUT: only a sample of the blocks of stencil{{.*}} has run, so the program's results are wrong from here on
// CUT: {{[1-9][0-9]*}} wrong

// RUN: python3 %S/Inputs/alike.py %t.all.json %t.finished.json | FileCheck %s --check-prefix=FINISHED
// RUN: python3 %S/Inputs/alike.py %t.all.json %t.cut.json | FileCheck %s --check-prefix=PARTIAL
// FINISHED: partial: 0 0 0 0
// PARTIAL: partial: 1 1 1 1

// The figures do not depend on how many threads run the blocks.
// RUN: env HONE_EMULATOR_SAMPLE=0 HONE_EMULATOR_THREADS=1 %{run} --sample --report=%t.one.json %t
// RUN: python3 %S/Inputs/alike.py %t.cut.json %t.one.json exactly

// RUN: not %{run} --sample %t 2>&1 | FileCheck %s --check-prefix=NO-REPORT
// NO-REPORT: add --report=FILE
// RUN: not %{run} --sample --check --report=%t.json %t 2>&1 | FileCheck %s --check-prefix=CHECKED
// CHECKED: --check needs every block to run
// RUN: env HONE_EMULATOR_SAMPLE=lots not %{run} --sample --report=%t.json %t 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: HONE_EMULATOR_SAMPLE=lots is no whole number

#include <cstdio>
#include <vector>

constexpr int side = 4096;

__global__ void stencil(const float *in, float *out) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y,
            i = y * side + x;
  out[i] = x > 0 && y > 0 && x < side - 1 && y < side - 1
               ? 1 + in[i - 1] + in[i + 1] + in[i - side] + in[i + side]
               : 1;
}

__global__ void triangle(const float *table, volatile float *out) {
  float sum = 0;
  for (unsigned k = 0; k < blockIdx.x; ++k)
    sum += table[k] * threadIdx.x;
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

__global__ void gather(const float *table, float *out) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned place = i * 2654435761U;
  for (int round = 0; round < 24; ++round)
    place = (place ^ place >> 15) * 2246822519U;
  out[i] = table[place >> 12];
}

/// Each block waits for the one before.
__global__ void relay(int *flags, float *out) {
  float x = threadIdx.x;
  for (int step = 0; step < 2000; ++step)
    x = x * x + 0.1f;
  out[blockIdx.x * blockDim.x + threadIdx.x] = x;
  if (threadIdx.x == 0) {
    while (blockIdx.x > 0 && atomicAdd(&flags[blockIdx.x - 1], 0) == 0)
      ;
    atomicExch(&flags[blockIdx.x], 1);
  }
}

int main() {
  float *in, *out;
  int *flags;
  cudaMalloc(&in, side * side * sizeof(float));
  cudaMalloc(&out, side * side * sizeof(float));
  cudaMalloc(&flags, 4000 * sizeof(int));
  stencil<<<dim3(side / 32, side / 8), dim3(32, 8)>>>(in, out);
  std::vector<float> results(side * side);
  cudaMemcpy(results.data(), out, results.size() * sizeof(float), cudaMemcpyDeviceToHost);
  int wrong = 0;
  for (const float result : results)
    wrong += result != 1;
  std::printf("%d wrong\n", wrong);

  float *table;
  cudaMalloc(&table, 4 << 20);
  triangle<<<2000, 128>>>(table, out);
  gather<<<32768, 256>>>(table, out);
  relay<<<4000, 128>>>(flags, out);
  return cudaDeviceSynchronize();
}
