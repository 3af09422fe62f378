// Two processes share memory and an event.
// RUN: nvcc -cudart shared %s -o %t
// RUN: %emulate %t

#include "../Inputs/expect.h"

#include <sys/wait.h>
#include <unistd.h>

__global__ void twice(int *values) { values[threadIdx.x] *= 2; }

struct Handles {
  cudaIpcMemHandle_t memory;
  cudaIpcEventHandle_t event;
};

int runChild(int fromParent) {
  Handles handles;
  int *values = nullptr;
  cudaEvent_t event;
  EXPECT_EQ(read(fromParent, &handles, sizeof handles), sizeof handles);
  SUCCEEDS(cudaIpcOpenMemHandle(reinterpret_cast<void **>(&values), handles.memory,
                                cudaIpcMemLazyEnablePeerAccess));
  SUCCEEDS(cudaIpcOpenEventHandle(&event, handles.event));
  SUCCEEDS(cudaStreamWaitEvent(nullptr, event));
  twice<<<1, 2>>>(values);
  SUCCEEDS(cudaDeviceSynchronize());
  SUCCEEDS(cudaIpcCloseMemHandle(values));
  return 0;
}

__global__ void setWhenTold(volatile int *flag, int *values) {
  while (*flag == 0) {
  }
  values[1] = 21;
}

int main() {
  int ends[2];
  SUCCEEDS(pipe(ends));
  if (fork() == 0)
    return runChild(ends[0]);

  int host[2] = {4, 0}, *values = nullptr, *flag = nullptr, status = 1;
  Handles handles;
  cudaEvent_t event;
  SUCCEEDS(cudaMalloc(&values, sizeof host));
  SUCCEEDS(cudaMallocHost(&flag, sizeof *flag));
  SUCCEEDS(cudaMemcpy(values, host, sizeof host, cudaMemcpyHostToDevice));
  EXPECT_EQ(cudaIpcGetMemHandle(&handles.memory, host), cudaErrorInvalidValue);
  SUCCEEDS(cudaIpcGetMemHandle(&handles.memory, values));
  EXPECT_EQ(cudaEventCreateWithFlags(&event, cudaEventInterprocess), cudaErrorInvalidValue);
  SUCCEEDS(cudaEventCreateWithFlags(&event, cudaEventInterprocess | cudaEventDisableTiming));
  SUCCEEDS(cudaIpcGetEventHandle(&handles.event, event));
  *flag = 0;
  setWhenTold<<<1, 1>>>(flag, values);
  SUCCEEDS(cudaEventRecord(event));
  EXPECT_EQ(write(ends[1], &handles, sizeof handles), sizeof handles);
  usleep(200000);
  *static_cast<volatile int *>(flag) = 1;
  wait(&status);
  EXPECT_EQ(status, 0);
  SUCCEEDS(cudaMemcpy(host, values, sizeof host, cudaMemcpyDeviceToHost));
  EXPECT_EQ(host[0], 8);
  EXPECT_EQ(host[1], 42);
}
