#pragma once

// How every entry point runs: under one lock, with exceptions turned into statuses. A call that submits work
// or waits for it may let go of the lock meanwhile, so it keeps no reference across that but to its context.

#include "emulator/api/core/api_lock.h"
#include "emulator/api/core/context.h"

namespace hone::emulator {

struct ThreadState {
  cudaError_t lastError = cudaSuccess;
  /// Null until a runtime call or the driver API makes a context current.
  ContextHandle *context = nullptr;
  /// Set inside a _ptsz or _ptds call.
  bool defaultStreamIsPerThread = false;
  bool isInDriverCall = false;
  bool runsHostFunctions = false;
  cudaStreamCaptureMode captureMode = cudaStreamCaptureModeGlobal;
};

extern constinit thread_local ThreadState thisThread;

/// By cuInit, or by any call of the runtime.
extern constinit std::atomic<bool> driverIsInitialized;

/// Inside a catch block.
cudaError_t statusOfCurrentException();

/// That of the thread, or else the first device's primary context. The runtime starts it on demand.
std::shared_ptr<Context> runtimeContext();

cudaError_t statusOf(const auto &action) {
  const std::lock_guard lock(apiMutex());
  const ClockStop stop;
  try {
    action();
    return cudaSuccess;
  } catch (...) {
    return statusOfCurrentException();
  }
}

inline cudaError_t rememberError(cudaError_t status) {
  if (status != cudaSuccess && status != cudaErrorNotReady)
    thisThread.lastError = status;
  return status;
}

/// A runtime call that needs no context.
cudaError_t deviceQuery(const auto &action) {
  driverIsInitialized.store(true, std::memory_order_relaxed);
  return rememberError(statusOf(action));
}

/// A runtime call on the current context. Once a kernel has failed there, all of them give its error.
cudaError_t runtimeCall(const auto &action) {
  if (thisThread.runsHostFunctions)
    return rememberError(cudaErrorNotPermitted);
  return deviceQuery([&] {
    const std::shared_ptr<Context> context = runtimeContext();
    context->requireHealthy();
    action(*context);
  });
}

/// For results that the program need not ask for.
template <class T> void giveIfWanted(T *pointer, const std::type_identity_t<T> &value) {
  if (pointer)
    *pointer = value;
}

} // namespace hone::emulator
