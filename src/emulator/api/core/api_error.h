#pragma once

#include <cuda_runtime_api.h>

#include <string_view>

namespace hone::emulator {

/// Ends a CUDA call with that status.
struct ApiError {
  cudaError_t code;
};

/// "cudaErrorInvalidValue"
const char *errorName(cudaError_t code);
/// "invalid argument"
const char *errorDescription(cudaError_t code);

inline void require(bool condition, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!condition)
    throw ApiError{otherwise};
}

/// Where a call is to put a result.
template <class T> T &output(T *pointer) {
  require(pointer != nullptr);
  return *pointer;
}

/// Ends the process with one line on stderr. It is for what the emulator lacks: many programs ignore CUDA's
/// errors, and would go on to print wrong results.
[[noreturn]] void giveUp(std::string_view message);

} // namespace hone::emulator
