// cuBLAS's handles and their settings, its versions and statuses, and its copies.

#include "emulator/blas/handle.h"

#include <cuda_runtime_api.h>

#include <map>
#include <memory>
#include <mutex>

using namespace hone::emulator::blas;

namespace {

constinit std::mutex handlesMutex;

/// Never destroyed, as programs release their handles at exit.
std::map<const void *, std::unique_ptr<Settings>> &handles() {
  static auto &all = *new std::map<const void *, std::unique_ptr<Settings>>;
  return all;
}

void create(cublasHandle_t *handle) {
  require(handle != nullptr);
  startContext();
  auto settings = std::make_unique<Settings>();
  *handle = reinterpret_cast<cublasHandle_t>(settings.get());
  const std::lock_guard lock(handlesMutex);
  handles()[*handle] = std::move(settings);
}

void destroy(cublasHandle_t handle) {
  const std::lock_guard lock(handlesMutex);
  require(handles().erase(handle) != 0, CUBLAS_STATUS_NOT_INITIALIZED);
}

template <auto Member> void get(Handle handle, auto *value) { output(value) = handle.operator->()->*Member; }

void getVersion(cublasHandle_t, int *version) { output(version) = CUBLAS_VERSION; }

void setStream(Handle handle, cudaStream_t stream) { handle->stream = stream; }

void setPointerMode(Handle handle, cublasPointerMode_t mode) {
  require(mode == CUBLAS_POINTER_MODE_HOST || mode == CUBLAS_POINTER_MODE_DEVICE);
  handle->pointerMode = mode;
}

void setMathMode(Handle handle, cublasMath_t mode) {
  require(static_cast<unsigned>(mode) < 2 * CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
  handle->mathMode = mode;
}

void setAtomicsMode(Handle handle, cublasAtomicsMode_t mode) {
  require(mode == CUBLAS_ATOMICS_NOT_ALLOWED || mode == CUBLAS_ATOMICS_ALLOWED);
  handle->atomicsMode = mode;
}

void setMultiprocessorTarget(Handle handle, int count) {
  require(count >= 0);
  handle->multiprocessorTarget = count;
}

/// No routine needs one.
void setWorkspace(Handle, void *workspace, size_t) {
  require(reinterpret_cast<uintptr_t>(workspace) % 256 == 0);
}

template <cudaMemcpyKind Kind>
void copyMatrix(int64_t rows, int64_t columns, int64_t size, const void *from, int64_t fromStride, void *to,
                int64_t toStride, std::optional<cudaStream_t> stream = std::nullopt) {
  require(rows >= 0 && columns >= 0 && size > 0 && fromStride > 0 && toStride > 0);
  const bool hadError = cudaPeekAtLastError() != cudaSuccess;
  const cudaError_t status =
      stream ? cudaMemcpy2DAsync(to, toStride * size, from, fromStride * size, rows * size, columns, Kind,
                                 *stream)
             : cudaMemcpy2D(to, toStride * size, from, fromStride * size, rows * size, columns, Kind);
  // The real library has a runtime of its own, whose errors the program does not see.
  if (!hadError)
    cudaGetLastError();
  require(status == cudaSuccess, CUBLAS_STATUS_MAPPING_ERROR);
}

template <cudaMemcpyKind Kind> void copyVector(auto... arguments) { copyMatrix<Kind>(1, arguments...); }

} // namespace

Handle::Handle(cublasHandle_t handle) : settings_(reinterpret_cast<Settings *>(handle)) {
  const std::lock_guard lock(handlesMutex);
  require(handles().contains(handle), CUBLAS_STATUS_NOT_INITIALIZED);
}

BLAS_CALL(cublasCreate_v2, create)
BLAS_CALL(cublasDestroy_v2, destroy)
BLAS_CALL(cublasGetVersion_v2, getVersion)
BLAS_CALL(cublasGetProperty, getProperty)
BLAS_CALL(cublasSetWorkspace_v2, setWorkspace)
BLAS_CALL(cublasSetStream_v2, setStream)
BLAS_CALL(cublasGetStream_v2, get<&Settings::stream>)
BLAS_CALL(cublasSetPointerMode_v2, setPointerMode)
BLAS_CALL(cublasGetPointerMode_v2, get<&Settings::pointerMode>)
BLAS_CALL(cublasSetMathMode, setMathMode)
BLAS_CALL(cublasGetMathMode, get<&Settings::mathMode>)
BLAS_CALL(cublasSetAtomicsMode, setAtomicsMode)
BLAS_CALL(cublasGetAtomicsMode, get<&Settings::atomicsMode>)
BLAS_CALL(cublasSetSmCountTarget, setMultiprocessorTarget)
BLAS_CALL(cublasGetSmCountTarget, get<&Settings::multiprocessorTarget>)

INDEXED_CALL(cublasSetVector, copyVector<cudaMemcpyHostToDevice>)
INDEXED_CALL(cublasSetVectorAsync, copyVector<cudaMemcpyHostToDevice>)
INDEXED_CALL(cublasGetVector, copyVector<cudaMemcpyDeviceToHost>)
INDEXED_CALL(cublasGetVectorAsync, copyVector<cudaMemcpyDeviceToHost>)
INDEXED_CALL(cublasSetMatrix, copyMatrix<cudaMemcpyHostToDevice>)
INDEXED_CALL(cublasSetMatrixAsync, copyMatrix<cudaMemcpyHostToDevice>)
INDEXED_CALL(cublasGetMatrix, copyMatrix<cudaMemcpyDeviceToHost>)
INDEXED_CALL(cublasGetMatrixAsync, copyMatrix<cudaMemcpyDeviceToHost>)

size_t cublasGetCudartVersion() { return CUDART_VERSION; }
const char *cublasGetStatusName(cublasStatus_t status) { return nameOf(status); }
const char *cublasGetStatusString(cublasStatus_t status) { return descriptionOf(status); }
