#pragma once

// A program sizes the threads' stacks for nvcc's frames, or finds that the default will do. Hone's frames can
// be half as large again, so a program whose device code recurses gets twice its limit.
//
// Setting a limit waits for the device. So that is done only where the program could have waited: before its
// first launch on a device, and before the first after it has set the limit itself or reset the device.

#include "shim/driver_call.h"

#include <pthread.h>
#include <stdint.h>

namespace hone_shim_v4 {

inline bool hasRecursion;
/// A bit for each device whose limit has been dealt with, if only by leaving it.
inline uint64_t providedDevices;
inline pthread_mutex_t providing = PTHREAD_MUTEX_INITIALIZER;

/// Each shared library has a shim of its own, and none may double what another has doubled. So a limit of
/// Hone's is known by its remainder, which no power of two and hardly a round number has.
constexpr size_t stackStep = 256, stackMark = 176;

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

inline void doubleStackLimit(int device) {
  const auto setLimit = driverCall<PFN_cuCtxSetLimit_v3010>("cuCtxSetLimit");
  // Another thread may be capturing.
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  cudaThreadExchangeStreamCaptureMode(&mode);
  if (size_t limit = 0; setLimit && cudaDeviceGetLimit(&limit, cudaLimitStackSize) == cudaSuccess &&
                        limit % stackStep != stackMark && canSpare(limit, device))
    setLimit(CU_LIMIT_STACK_SIZE, (2 * limit + stackStep - 1) / stackStep * stackStep + stackMark);
  cudaThreadExchangeStreamCaptureMode(&mode);
}

inline uint64_t bitOf(int device) { return uint64_t{1} << device % 64; }

/// Before a launch into `stream`.
inline void provideStack(cudaStream_t stream) {
  int device = 0;
  const auto isProvided = [&] { return __atomic_load_n(&providedDevices, __ATOMIC_ACQUIRE) & bitOf(device); };
  if (!hasRecursion || cudaGetDevice(&device) != cudaSuccess || isProvided())
    return;
  pthread_mutex_lock(&providing);
  if (cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
      !isProvided() && cudaStreamIsCapturing(stream, &capture) == cudaSuccess &&
      capture == cudaStreamCaptureStatusNone)
    doubleStackLimit(device);
  __atomic_fetch_or(&providedDevices, bitOf(device), __ATOMIC_RELEASE);
  pthread_mutex_unlock(&providing);
}

/// After a call of the program's that, if it has succeeded, has given the current device a new limit.
inline cudaError_t noteNewStackLimit(cudaError_t status) {
  if (int device = 0; hasRecursion && status == cudaSuccess && cudaGetDevice(&device) == cudaSuccess)
    __atomic_fetch_and(&providedDevices, ~bitOf(device), __ATOMIC_RELEASE);
  return status;
}

} // namespace hone_shim_v4
