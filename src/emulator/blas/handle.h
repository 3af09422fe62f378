#pragma once

#include "emulator/blas/operand.h"

namespace hone::emulator::blas {

/// What a cublasHandle_t points to. Only the first two members change what routines do.
struct Settings {
  cudaStream_t stream = nullptr;
  cublasPointerMode_t pointerMode = CUBLAS_POINTER_MODE_HOST;
  cublasMath_t mathMode = CUBLAS_DEFAULT_MATH;
  cublasAtomicsMode_t atomicsMode = CUBLAS_ATOMICS_NOT_ALLOWED;
  int multiprocessorTarget = 0;
};

/// A call's first argument.
class Handle {
public:
  /// Fails with CUBLAS_STATUS_NOT_INITIALIZED if it is null, stale or wild.
  Handle(cublasHandle_t handle);

  Settings *operator->() const { return settings_; }

  /// These follow the pointer mode.
  Operand scalar(const char *name, Pointer pointer) const {
    return Operand::scalar(name, pointer, hasHostScalars());
  }
  Operand result(const char *name, Pointer pointer) const {
    return Operand::result(name, pointer, hasHostScalars());
  }
  Submission forResult() const { return {.stream = settings_->stream, .waits = hasHostScalars()}; }

private:
  bool hasHostScalars() const { return settings_->pointerMode == CUBLAS_POINTER_MODE_HOST; }

  Settings *settings_;
};

} // namespace hone::emulator::blas
