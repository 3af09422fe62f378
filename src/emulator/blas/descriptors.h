#pragma once

// What cuBLASLt's descriptors hold. A program may provide their memory, so each fits the header's opaque
// type. Members have the sizes that the header gives for their attributes.

#include "emulator/blas/call.h"

#include <cublasLt.h>

namespace hone::emulator::blas {

struct Layout {
  using Opaque = cublasLtMatrixLayoutOpaque_t;
  static constexpr uint32_t validMark = 0x4c61796f;

  cudaDataType type;
  cublasLtOrder_t order = CUBLASLT_ORDER_COL;
  uint64_t rows, columns;
  int64_t leadingDimension, batchStride = 0, planeOffset = 0;
  int32_t batchCount = 1;
  cublasLtBatchMode_t batchMode = CUBLASLT_BATCH_MODE_STRIDED;
  uint32_t mark = validMark;
};

struct Scale {
  const float *factors = nullptr;
  cublasLtMatmulMatrixScale_t mode = CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F;
};

struct MatmulDescriptor {
  using Opaque = cublasLtMatmulDescOpaque_t;
  static constexpr uint32_t validMark = 0x4d61746d;
  static constexpr int32_t defaultType = -1;

  cublasComputeType_t compute;
  cudaDataType scaleType;
  cublasLtPointerMode_t pointerMode = CUBLASLT_POINTER_MODE_HOST;
  cublasOperation_t transformA = CUBLAS_OP_N, transformB = CUBLAS_OP_N, transformC = CUBLAS_OP_N;
  cublasFillMode_t fill = CUBLAS_FILL_MODE_FULL;
  cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  int32_t biasType = defaultType, auxiliaryType = defaultType;
  void *bias = nullptr, *auxiliary = nullptr;
  int64_t biasStride = 0, auxiliaryLeadingDimension = 0, auxiliaryStride = 0, alphaStride = 0;
  Scale scaleA, scaleB, scaleC, scaleD, scaleAuxiliary, scaleOutput;
  float *maximumD = nullptr, *maximumAuxiliary = nullptr;
  int32_t multiprocessorTarget = 0;
  int8_t accumulatesFast = 0;
  uint32_t mark = validMark;
};

/// The emulator's one algorithm meets any preference.
struct Preference {
  using Opaque = cublasLtMatmulPreferenceOpaque_t;
  static constexpr uint32_t validMark = 0x50726566;

  uint64_t workspaceBytes = 0, implementations = UINT64_MAX;
  uint32_t searchMode = CUBLASLT_SEARCH_BEST_FIT, reductionSchemes = CUBLASLT_REDUCTION_SCHEME_MASK;
  uint32_t alignmentA = 256, alignmentB = 256, alignmentC = 256, alignmentD = 256;
  float waves = 0;
  uint32_t mark = validMark;
};

/// A handle has no state, and a cublasHandle_t serves as one too.
inline void requireHandle(cublasLtHandle_t handle) {
  require(handle != nullptr, CUBLAS_STATUS_NOT_INITIALIZED);
}

/// Fails if the descriptor is null or has not been initialised.
template <class T> T &contentsOf(typename T::Opaque *descriptor) {
  static_assert(sizeof(T) <= sizeof *descriptor);
  T &contents = output(reinterpret_cast<T *>(descriptor));
  require(contents.mark == T::validMark);
  return contents;
}

} // namespace hone::emulator::blas
