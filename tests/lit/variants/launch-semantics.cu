// Errors, capture, reset, threads and fork are as they are without Hone's runtime.
// RUN: %build
// RUN: %run-off %t
// RUN: %run-eager %t
// RUN: %launches | FileCheck %s
// RUN: %build --default-stream per-thread
// RUN: %run-eager %t
// RUN: %launches | FileCheck %s
// CHECK: captured: generic=0 specialized=1
// CHECK: cooperative: generic=0 specialized=1
// CHECK: extended: generic=0 specialized=1
// CHECK: fill: generic=0 specialized=83
#include "testing.h"

#include <sys/wait.h>
#include <thread>
#include <unistd.h>

__device__ int base = 100;

__device__ void write(int *out, int divisor) { out[threadIdx.x] = base + threadIdx.x / divisor; }
__global__ void __launch_bounds__(64) fill(int *out, int divisor) { write(out, divisor); }
__global__ void captured(int *out, int divisor) { write(out, divisor); }
__global__ void cooperative(int *out, int divisor) { write(out, divisor); }
__global__ void extended(int *out, int divisor) { write(out, divisor); }

void fillAndCheck(int *out) {
  fill<<<1, 64>>>(out, 3);
  EXPECT(download(out, 64)[63] == 121);
}

void errors(int *out) {
  for (const dim3 block : {dim3(128), dim3(0), dim3(2048)}) {
    fill<<<1, block>>>(out, 3);
    EXPECT(cudaGetLastError() != cudaSuccess);
  }
  fill<<<1, 64, 1 << 20>>>(out, 3);
  const cudaError_t error = cudaPeekAtLastError();
  EXPECT(error != cudaSuccess);
  fill<<<1, 64>>>(out, 3);
  EXPECT(cudaGetLastError() == error);
}

void otherLaunches(int *out) {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  CUDA(cudaStreamCreate(&stream));
  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  captured<<<1, 64, 0, stream>>>(out, 7);
  CUDA(cudaStreamEndCapture(stream, &graph));
  CUDA(cudaGraphInstantiate(&executable, graph, 0));
  CUDA(cudaGraphLaunch(executable, stream));
  CUDA(cudaStreamSynchronize(stream));
  EXPECT(download(out, 64)[63] == 109);

  int divisor = 9;
  void *arguments[] = {&out, &divisor};
  CUDA(cudaLaunchCooperativeKernel(cooperative, 1, 64, arguments));
  EXPECT(download(out, 64)[63] == 107);
  EXPECT(cudaLaunchCooperativeKernel(cooperative, 1 << 20, 64, arguments) ==
         cudaErrorCooperativeLaunchTooLarge);
  cudaGetLastError();

  cudaLaunchAttribute priority = {cudaLaunchAttributePriority};
  const cudaLaunchConfig_t config = {1, 64, 0, stream, &priority, 1};
  CUDA(cudaLaunchKernelEx(&config, extended, out, 21));
  CUDA(cudaStreamSynchronize(stream));
  EXPECT(download(out, 64)[63] == 103);
}

int main() {
  int *out = zeros<int>(64);
  fillAndCheck(out);
  errors(out);
  otherLaunches(out);

  std::vector<std::thread> threads;
  for (int i = 0; i < 8; ++i)
    threads.emplace_back([own = zeros<int>(64)] {
      for (int launch = 0; launch < 10; ++launch)
        fillAndCheck(own);
    });
  for (std::thread &thread : threads)
    thread.join();

  // The child has no compiling thread to wait for at its exit.
  if (fork() == 0)
    std::exit(0);
  int status = 1;
  EXPECT(wait(&status) > 0 && status == 0);

  CUDA(cudaDeviceReset());
  fillAndCheck(zeros<int>(64));
}
