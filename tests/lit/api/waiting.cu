// Kernels that wait for the host, another stream or another thread end as on a GPU.
// RUN: nvcc -cudart shared %s -o %t
// RUN: %emulate %t
// RUN: env HONE_EMULATOR_THREADS=1 %emulate %t

#include "../Inputs/expect.h"

#include <chrono>
#include <mutex>
#include <thread>

__global__ void await(volatile int *flag, int value, int *passed) {
  while (*flag != value) {
  }
  atomicAdd(passed, 1);
}

__global__ void countWhileWaiting(volatile int *flag, volatile unsigned *tries) {
  unsigned count = 0;
  while (*flag == 0)
    ++count;
  *tries = count | 1;
}

__global__ void set(volatile int *flag, int value) { *flag = value; }

__global__ void echo(volatile int *question, volatile int *answer, int rounds) {
  for (int round = 1; round <= rounds; ++round) {
    while (*question != round) {
    }
    *answer = round;
    __threadfence_system();
  }
}

volatile int *mapped;
int *onDevice;
cudaStream_t first, second;

int readBack(int index) {
  int value = 0;
  SUCCEEDS(cudaMemcpy(&value, onDevice + index, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

void startAfresh() {
  SUCCEEDS(cudaMemset(onDevice, 0, 4 * sizeof(int)));
  SUCCEEDS(cudaDeviceSynchronize());
  mapped[0] = mapped[1] = 0;
}

void laterWorkQueuesBehind() {
  cudaEvent_t start, end;
  float milliseconds = 0;
  SUCCEEDS(cudaEventCreate(&start));
  SUCCEEDS(cudaEventCreate(&end));
  SUCCEEDS(cudaEventRecord(start, first));
  await<<<5, 64, 0, first>>>(mapped, 1, onDevice);
  SUCCEEDS(cudaEventRecord(end, first));
  SUCCEEDS(cudaStreamWaitEvent(second, end));
  set<<<1, 1, 0, second>>>(mapped + 1, 7);
  EXPECT_EQ(cudaStreamQuery(first), cudaErrorNotReady);
  EXPECT_EQ(cudaStreamQuery(second), cudaErrorNotReady);
  EXPECT_EQ(cudaEventQuery(end), cudaErrorNotReady);
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, start, end), cudaErrorNotReady);
  EXPECT_EQ(mapped[1], 0);
  mapped[0] = 1;
  SUCCEEDS(cudaStreamSynchronize(second));
  EXPECT_EQ(mapped[1], 7);
  EXPECT_EQ(readBack(0), 5 * 64);
}

void anotherStreamReleasesIt() {
  await<<<2, 32, 0, first>>>(onDevice + 1, 3, onDevice);
  set<<<1, 1, 0, second>>>(onDevice + 1, 3);
  SUCCEEDS(cudaDeviceSynchronize());
  EXPECT_EQ(readBack(0), 64);
}

void itRunsWhileTheHostMakesNoCall() {
  constexpr int rounds = 50;
  echo<<<1, 1, 0, first>>>(mapped, mapped + 1, rounds);
  for (int round = 1; round <= rounds; ++round) {
    mapped[0] = round;
    while (mapped[1] != round)
      std::this_thread::yield();
  }
  SUCCEEDS(cudaStreamSynchronize(first));
}

void aSlowThreadReleasesIt() {
  countWhileWaiting<<<1, 1, 0, first>>>(mapped, reinterpret_cast<unsigned *>(onDevice));
  await<<<1, 1, 0, first>>>(onDevice + 1, 1, onDevice + 2);
  std::thread helper([] {
    mapped[0] = 1;
    std::this_thread::sleep_for(std::chrono::milliseconds(1300));
    set<<<1, 1, 0, second>>>(onDevice + 1, 1);
  });
  SUCCEEDS(cudaStreamSynchronize(first));
  helper.join();
  EXPECT_EQ(readBack(0) & 1, 1);
  EXPECT_EQ(readBack(2), 1);
}

void theLegacyStreamWaitsForBlockingStreams() {
  cudaStream_t blocking;
  SUCCEEDS(cudaStreamCreate(&blocking));
  await<<<1, 1, 0, blocking>>>(mapped, 1, onDevice);
  SUCCEEDS(cudaStreamDestroy(blocking));
  set<<<1, 1>>>(mapped + 1, 5);
  set<<<1, 1, 0, second>>>(onDevice + 1, 1);
  SUCCEEDS(cudaStreamSynchronize(second));
  EXPECT_EQ(mapped[1], 0);
  mapped[0] = 1;
  EXPECT_EQ(readBack(0), 1);
  EXPECT_EQ(mapped[1], 5);
}

void aHostFunctionWaitsForTheHost() {
  static std::mutex gate;
  gate.lock();
  SUCCEEDS(cudaLaunchHostFunc(first, [](void *) { std::lock_guard<std::mutex> passed(gate); }, nullptr));
  // Memory that is not pinned is the program's again when the call returns.
  int reused = 11;
  SUCCEEDS(cudaMemcpyAsync(onDevice, &reused, sizeof reused, cudaMemcpyHostToDevice, first));
  *static_cast<volatile int *>(&reused) = 12;
  EXPECT_EQ(cudaStreamQuery(first), cudaErrorNotReady);
  gate.unlock();
  SUCCEEDS(cudaStreamSynchronize(first));
  EXPECT_EQ(readBack(0), 11);
}

__global__ void workWhileWaiting(volatile int *flag, int *rounds) {
  do
    atomicAdd(rounds, 1);
  while (*flag == 0);
}

void aKernelThatWorksMayWaitToo() {
  // With this one left behind, two threads give the next its turns.
  await<<<1, 1, 0, second>>>(mapped, 1, onDevice + 1);
  workWhileWaiting<<<1, 1, 0, first>>>(mapped, onDevice);
  mapped[0] = 1;
  SUCCEEDS(cudaStreamSynchronize(first));
  EXPECT(readBack(0) != 0);
}

int main() {
  SUCCEEDS(cudaHostAlloc(const_cast<int **>(&mapped), 2 * sizeof(int), cudaHostAllocMapped));
  SUCCEEDS(cudaMalloc(&onDevice, 4 * sizeof(int)));
  SUCCEEDS(cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking));
  SUCCEEDS(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
  // On a GPU, loading a kernel may wait for those that run.
  cudaFuncAttributes attributes;
  SUCCEEDS(cudaFuncGetAttributes(&attributes, set));
  SUCCEEDS(cudaFuncGetAttributes(&attributes, await));
  SUCCEEDS(cudaFuncGetAttributes(&attributes, workWhileWaiting));
  for (const auto scenario :
       {laterWorkQueuesBehind, anotherStreamReleasesIt, itRunsWhileTheHostMakesNoCall, aSlowThreadReleasesIt,
        theLegacyStreamWaitsForBlockingStreams, aHostFunctionWaitsForTheHost, aKernelThatWorksMayWaitToo}) {
    startAfresh();
    scenario();
  }
}
