#include "emulator/api/core/call.h"

using namespace hone::emulator;

const char *cudaGetErrorName(cudaError_t code) { return errorName(code); }
const char *cudaGetErrorString(cudaError_t code) { return errorDescription(code); }

cudaError_t cudaPeekAtLastError() { return thisThread.lastError; }

cudaError_t cudaGetLastError() {
  const cudaError_t last = thisThread.lastError;
  const std::lock_guard lock(apiMutex());
  const Context *context = thisThread.context ? thisThread.context->live.get() : nullptr;
  // A kernel's failure cannot be cleared once a call has seen it.
  if (!context || context->failure != last)
    thisThread.lastError = cudaSuccess;
  return last;
}
