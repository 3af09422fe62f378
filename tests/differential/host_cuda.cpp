// Blocks run one after the other. A thread runs until it ends or has to wait, on a stack of its own.

#include "host_cuda.h"
#include "device.h"

#include <array>
#include <cstdlib>
#include <cstring>
#include <ucontext.h>
#include <vector>

dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace {

constexpr unsigned warpLanes = 32, maxThreads = 1024, maxBasicBlocks = 300000;

struct Fiber {
  ucontext_t context{};
  std::vector<char> stack = std::vector<char>(size_t{64} << 10);
  /// The thread that it is running, if any.
  int thread = -1;
};

struct Barrier {
  unsigned arrived = 0, generation = 0;
};

ucontext_t scheduler;
std::array<Fiber *, maxThreads> fibers;
Fiber *current;
void (*body)(void *);
void *bodyClosure;
unsigned threadCount, nextThread, basicBlocks;
Barrier blockBarrier;
std::array<Barrier, maxThreads / warpLanes> warpBarriers;
std::array<unsigned, maxThreads> offered;

dim3 placeOf(unsigned number, dim3 shape) {
  return {number % shape.x, number / shape.x % shape.y, number / shape.x / shape.y};
}

/// Only a thread that waits makes another fiber necessary.
void runThreads() {
  while (nextThread < threadCount) {
    current->thread = static_cast<int>(nextThread++);
    threadIdx = placeOf(current->thread, blockDim);
    body(bodyClosure);
  }
  current->thread = -1;
}

void resume(Fiber *fiber) {
  current = fiber;
  swapcontext(&scheduler, &fiber->context);
}

void runBlock() {
  size_t used = 0;
  for (nextThread = 0; nextThread < threadCount;) {
    Fiber *&fiber = fibers[used++];
    fiber = fiber ? fiber : new Fiber;
    getcontext(&fiber->context);
    fiber->context.uc_stack = {.ss_sp = fiber->stack.data(), .ss_flags = 0, .ss_size = fiber->stack.size()};
    fiber->context.uc_link = &scheduler;
    makecontext(&fiber->context, runThreads, 0);
    resume(fiber);
  }
  for (bool running = true; running;) {
    running = false;
    for (size_t i = 0; i < used; ++i)
      if (fibers[i]->thread >= 0) {
        running = true;
        resume(fibers[i]);
      }
  }
}

void wait(Barrier &barrier, unsigned count) {
  const unsigned generation = barrier.generation;
  if (++barrier.arrived == count)
    barrier = {0, generation + 1};
  while (barrier.generation == generation)
    __nanosleep(0);
}

/// `read` gets what the lanes have offered, and the caller's own lane.
template <class Read> unsigned exchangeInWarp(unsigned value, Read read) {
  const unsigned thread = current->thread, warp = thread / warpLanes;
  offered[thread] = value;
  wait(warpBarriers[warp], warpLanes);
  const unsigned result = read(&offered[size_t{warp} * warpLanes], thread % warpLanes);
  wait(warpBarriers[warp], warpLanes);
  return result;
}

unsigned lanesWith(const unsigned *lanes, unsigned value) {
  unsigned mask = 0;
  for (unsigned lane = 0; lane < warpLanes; ++lane)
    mask |= static_cast<unsigned>(lanes[lane] == value) << lane;
  return mask;
}

} // namespace

void runGrid(dim3 grid, dim3 block, void (*thread)(void *), void *closure) {
  gridDim = grid, blockDim = block, body = thread, bodyClosure = closure;
  threadCount = block.x * block.y * block.z;
  basicBlocks = 0;
  for (unsigned number = 0; number < grid.x * grid.y * grid.z; ++number) {
    blockIdx = placeOf(number, grid);
    runBlock();
  }
}

/// Called in each basic block under -fsanitize-coverage=trace-pc. Unlike a timer, it stops the same programs
/// in every run.
extern "C" void __sanitizer_cov_trace_pc() {
  if (++basicBlocks > maxBasicBlocks)
    std::exit(1);
}

void *device::allocate(size_t bytes) { return std::malloc(bytes); }
void device::release(void *memory) { std::free(memory); }
void device::copy(const void *to, const void *from, size_t bytes) {
  std::memcpy(const_cast<void *>(to), from, bytes);
}
CUstream_st *device::beginLaunch(Route, const void *, size_t) { return nullptr; }
bool device::endLaunch() { return true; }

void __nanosleep(unsigned) {
  swapcontext(&current->context, &scheduler);
  threadIdx = placeOf(current->thread, blockDim);
}

void __syncthreads() { wait(blockBarrier, threadCount); }
void __syncwarp() { wait(warpBarriers[current->thread / warpLanes], warpLanes); }

int __syncthreads_count(int predicate) {
  offered[current->thread] = predicate != 0;
  wait(blockBarrier, threadCount);
  unsigned count = 0;
  for (unsigned thread = 0; thread < threadCount; ++thread)
    count += offered[thread];
  wait(blockBarrier, threadCount);
  return static_cast<int>(count);
}

unsigned __ballot_sync(unsigned, int predicate) {
  return exchangeInWarp(predicate != 0, [](const unsigned *lanes, unsigned) { return lanesWith(lanes, 1); });
}

unsigned __match_any_sync(unsigned, unsigned value) {
  return exchangeInWarp(value, [&](const unsigned *lanes, unsigned) { return lanesWith(lanes, value); });
}

unsigned __shfl_sync(unsigned, unsigned value, int lane) {
  return exchangeInWarp(value, [&](const unsigned *lanes, unsigned) { return lanes[lane % warpLanes]; });
}

unsigned __shfl_xor_sync(unsigned, unsigned value, int bits) {
  return exchangeInWarp(value, [&](const unsigned *lanes, unsigned own) { return lanes[own ^ bits]; });
}

unsigned __shfl_down_sync(unsigned, unsigned value, unsigned distance) {
  return exchangeInWarp(value, [&](const unsigned *lanes, unsigned own) {
    return own + distance < warpLanes ? lanes[own + distance] : value;
  });
}

unsigned __shfl_up_sync(unsigned, unsigned value, unsigned distance) {
  return exchangeInWarp(value, [&](const unsigned *lanes, unsigned own) {
    return own >= distance ? lanes[own - distance] : value;
  });
}
