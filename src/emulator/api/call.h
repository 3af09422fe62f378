#pragma once

// How every entry point runs: under one lock, with exceptions turned into statuses. Work is done at once, so
// streams are always idle and anything they order has happened.

#include "emulator/api/context.h"

namespace hone::emulator {

struct ThreadState {
  cudaError_t lastError = cudaSuccess;
  /// Whether a runtime call has made the primary context current.
  bool hasContext = false;
  /// Set inside a _ptsz or _ptds call.
  bool defaultStreamIsPerThread = false;
  cudaStreamCaptureMode captureMode = cudaStreamCaptureModeGlobal;
};

extern constinit thread_local ThreadState thisThread;

/// Recursive, for host functions in streams.
std::recursive_mutex &apiMutex();

/// Inside a catch block.
cudaError_t statusOfCurrentException();

cudaError_t statusOf(const auto &action) {
  const std::lock_guard lock(apiMutex());
  try {
    action();
    return cudaSuccess;
  } catch (...) {
    return statusOfCurrentException();
  }
}

/// A runtime call that needs no context.
cudaError_t deviceQuery(const auto &action) {
  const cudaError_t status = statusOf(action);
  if (status != cudaSuccess && status != cudaErrorNotReady)
    thisThread.lastError = status;
  return status;
}

/// A runtime call on the primary context. Once a kernel has failed, all of them give its error.
cudaError_t runtimeCall(const auto &action) {
  return deviceQuery([&] {
    thisThread.hasContext = true;
    Context &context = Context::primary();
    context.requireHealthy();
    action(context);
  });
}

} // namespace hone::emulator
