#pragma once

// A program sizes the threads' stacks for nvcc's frames, or finds that the default will do. Hone's frames can
// be half as large again, so a kernel whose depth of calls ptxas cannot know gets twice the program's limit.

#include "shim/driver_call.h"

namespace hone_shim_v2 {

/// The compiler builds one for each such kernel; the shim fills in `next`.
struct RecursiveKernel {
  const RecursiveKernel *next;
  /// Null stands for any kernel.
  const void *hostFunction;
};

inline const RecursiveKernel *recursiveKernels;
/// On each device, the last limit that has been dealt with, if only by leaving it.
inline size_t stackLimits[64];

/// Each shared library has a shim of its own, and none may double what another has doubled. So a limit of
/// Hone's is known by its remainder, which no power of two and hardly a round number has.
constexpr size_t stackStep = 256, stackMark = 176;

inline bool isRecursive(const void *function) {
  const RecursiveKernel *kernel = __atomic_load_n(&recursiveKernels, __ATOMIC_ACQUIRE);
  while (kernel && kernel->hostFunction && kernel->hostFunction != function)
    kernel = kernel->next;
  return kernel != nullptr;
}

/// The stacks must not take memory that the program may yet need.
inline bool canSpare(size_t bytesPerThread, int device) {
  constexpr size_t share = 8;
  int multiprocessors = 0, threads = 0;
  size_t freeBytes = 0, totalBytes = 0;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
  cudaDeviceGetAttribute(&threads, cudaDevAttrMaxThreadsPerMultiProcessor, device);
  cudaMemGetInfo(&freeBytes, &totalBytes);
  return bytesPerThread * multiprocessors * threads <= freeBytes / share;
}

/// Setting a limit waits for the device, as CUDA's load of the kernel or the program's own setting may have.
inline void provideStack(const void *function, cudaStream_t stream) {
  int device = 0;
  size_t limit = 0;
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  if (!isRecursive(function) || cudaGetDevice(&device) != cudaSuccess ||
      cudaStreamIsCapturing(stream, &capture) != cudaSuccess || capture != cudaStreamCaptureStatusNone ||
      cudaDeviceGetLimit(&limit, cudaLimitStackSize) != cudaSuccess)
    return;
  size_t *left = stackLimits + device % (sizeof stackLimits / sizeof *stackLimits);
  if (limit % stackStep == stackMark || __atomic_load_n(left, __ATOMIC_RELAXED) == limit)
    return;
  const size_t doubled = (2 * limit + stackStep - 1) / stackStep * stackStep + stackMark;
  const auto setLimit = driverCall<PFN_cuCtxSetLimit_v3010>("cuCtxSetLimit");
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  cudaThreadExchangeStreamCaptureMode(&mode);
  if (setLimit && canSpare(limit, device) && setLimit(CU_LIMIT_STACK_SIZE, doubled) == CUDA_SUCCESS)
    cudaDeviceGetLimit(&limit, cudaLimitStackSize);
  cudaThreadExchangeStreamCaptureMode(&mode);
  __atomic_store_n(left, limit, __ATOMIC_RELAXED);
}

} // namespace hone_shim_v2
