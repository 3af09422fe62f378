// nvcc builds this, so that Hone does not see the kernel that waits, as it does not see a library's.

#include "device.h"

#include <cstdio>
#include <cstdlib>
#include <unistd.h>

namespace {

constexpr unsigned secondsToLaunch = 10;

void check(cudaError_t status) {
  if (status == cudaSuccess)
    return;
  std::fprintf(stderr, "%s\n", cudaGetErrorName(status));
  std::exit(1);
}

__global__ void awaitHost(const volatile int *released) {
  while (!*released) {
  }
}

struct Queues {
  Queues() {
    check(cudaStreamCreateWithFlags(&main, cudaStreamNonBlocking));
    check(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
    check(cudaHostAlloc(&released, sizeof(int), cudaHostAllocMapped));
  }

  void hold(cudaStream_t stream) {
    *static_cast<volatile int *>(released) = 0;
    awaitHost<<<1, 1, 0, stream>>>(released);
    // A launch that waits for that kernel is a deadlock.
    alarm(secondsToLaunch);
  }

  void release() {
    alarm(0);
    *static_cast<volatile int *>(released) = 1;
  }

  void launchCaptured() {
    cudaGraph_t graph;
    check(cudaStreamEndCapture(main, &graph));
    cudaGraphExecUpdateResultInfo result;
    if (executable && cudaGraphExecUpdate(executable, graph, &result) != cudaSuccess) {
      cudaGetLastError();
      check(cudaGraphExecDestroy(executable));
      executable = nullptr;
    }
    if (!executable)
      check(cudaGraphInstantiate(&executable, graph, 0));
    check(cudaGraphDestroy(graph));
    check(cudaGraphLaunch(executable, main));
  }

  cudaStream_t main, side;
  int *released;
  cudaGraphExec_t executable = nullptr;
  Route route = Route::plain;
  void *staged = nullptr;
};

Queues &queues() {
  static Queues instance;
  return instance;
}

} // namespace

void *device::allocate(size_t bytes) {
  void *memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  return memory;
}

void device::release(void *memory) { check(cudaFree(memory)); }

void device::copy(const void *to, const void *from, size_t bytes) {
  check(cudaGetLastError());
  check(cudaMemcpy(const_cast<void *>(to), from, bytes, cudaMemcpyDefault));
}

cudaStream_t device::beginLaunch(Route route, const void *input, size_t bytes) {
  Queues &q = queues();
  q.route = route;
  if (route == Route::behindWait) {
    copy(q.staged = allocate(bytes), input, bytes);
    check(cudaMemset(const_cast<void *>(input), 0, bytes));
  }
  check(cudaDeviceSynchronize());
  switch (route) {
  case Route::plain:
    return nullptr;
  case Route::stream:
    break;
  case Route::graph:
    check(cudaStreamBeginCapture(q.main, cudaStreamCaptureModeGlobal));
    break;
  case Route::besideWait:
    q.hold(q.side);
    break;
  case Route::behindWait:
    q.hold(q.main);
    check(cudaMemcpyAsync(const_cast<void *>(input), q.staged, bytes, cudaMemcpyDefault, q.main));
  }
  return q.main;
}

bool device::endLaunch() {
  Queues &q = queues();
  const cudaError_t status = cudaGetLastError();
  q.release();
  if (status == cudaErrorLaunchOutOfResources)
    return false;
  check(status);
  if (q.route == Route::graph)
    q.launchCaptured();
  check(cudaDeviceSynchronize());
  if (q.route == Route::behindWait)
    release(q.staged);
  return true;
}
