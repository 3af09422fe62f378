#include "emulator/blas/call.h"

#include "emulator/preload/refusal.h"

#include <cuda_runtime_api.h>

#include <algorithm>

namespace hone::emulator::blas {
namespace {

struct StatusText {
  cublasStatus_t status;
  const char *name, *description;
};

StatusText textOf(cublasStatus_t status) {
#define STATUS(name, description)                                                                            \
  {                                                                                                          \
    CUBLAS_STATUS_##name, "CUBLAS_STATUS_" #name, description                                                \
  }
  constexpr StatusText texts[] = {
      STATUS(SUCCESS, "success"),
      STATUS(NOT_INITIALIZED, "the library was not initialized"),
      STATUS(ALLOC_FAILED, "the resource allocation failed"),
      STATUS(INVALID_VALUE, "an unsupported value or parameter was passed to the function"),
      STATUS(ARCH_MISMATCH, "the function requires an architectural feature absent from the device"),
      STATUS(MAPPING_ERROR, "an access to GPU memory space failed"),
      STATUS(EXECUTION_FAILED, "the function failed to launch on the GPU"),
      STATUS(INTERNAL_ERROR, "an internal operation failed"),
      STATUS(NOT_SUPPORTED, "the requested functionality is not supported"),
      STATUS(LICENSE_ERROR, "the license check failed")};
  const auto *found = std::ranges::find(texts, status, &StatusText::status);
  return found != std::end(texts) ? *found : StatusText{status, "unrecognized status", "unrecognized status"};
}

} // namespace

constinit thread_local const char *currentCall = nullptr;

void refuseUse(const std::string &feature) { refuse((currentCall + (" with " + feature)).c_str()); }

cublasStatus_t statusOfCurrentException() {
  try {
    throw;
  } catch (const Failure &failure) {
    return failure.status;
  } catch (const std::bad_alloc &) {
    return CUBLAS_STATUS_ALLOC_FAILED;
  }
}

void startContext() {
  size_t unused = 0;
  require(cudaDeviceGetLimit(&unused, cudaLimitStackSize) == cudaSuccess, CUBLAS_STATUS_NOT_INITIALIZED);
}

const char *nameOf(cublasStatus_t status) { return textOf(status).name; }
const char *descriptionOf(cublasStatus_t status) { return textOf(status).description; }

void getProperty(libraryPropertyType type, int *value) {
  require(type == MAJOR_VERSION || type == MINOR_VERSION || type == PATCH_LEVEL);
  output(value) = type == MAJOR_VERSION   ? CUBLAS_VER_MAJOR
                  : type == MINOR_VERSION ? CUBLAS_VER_MINOR
                                          : CUBLAS_VER_PATCH;
}

} // namespace hone::emulator::blas
