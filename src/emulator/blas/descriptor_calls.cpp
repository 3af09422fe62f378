// cuBLASLt's handles and descriptors, and its versions and statuses.

#include "emulator/blas/descriptors.h"

#include <cuda_runtime_api.h>

#include <cstring>
#include <span>

using namespace hone::emulator::blas;

namespace {

using Bytes = std::span<std::byte>;

template <class T> Bytes bytesOf(T &member) { return std::as_writable_bytes(std::span(&member, 1)); }

#define ATTRIBUTE(name, member)                                                                              \
  case CUBLASLT_##name:                                                                                      \
    return bytesOf(contents.member)

Bytes attributeOf(Layout &contents, cublasLtMatrixLayoutAttribute_t attribute) {
  switch (attribute) {
    ATTRIBUTE(MATRIX_LAYOUT_TYPE, type);
    ATTRIBUTE(MATRIX_LAYOUT_ORDER, order);
    ATTRIBUTE(MATRIX_LAYOUT_ROWS, rows);
    ATTRIBUTE(MATRIX_LAYOUT_COLS, columns);
    ATTRIBUTE(MATRIX_LAYOUT_LD, leadingDimension);
    ATTRIBUTE(MATRIX_LAYOUT_BATCH_COUNT, batchCount);
    ATTRIBUTE(MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, batchStride);
    ATTRIBUTE(MATRIX_LAYOUT_PLANE_OFFSET, planeOffset);
    ATTRIBUTE(MATRIX_LAYOUT_BATCH_MODE, batchMode);
  default:
    return {};
  }
}

Bytes attributeOf(MatmulDescriptor &contents, cublasLtMatmulDescAttributes_t attribute) {
  switch (attribute) {
    ATTRIBUTE(MATMUL_DESC_COMPUTE_TYPE, compute);
    ATTRIBUTE(MATMUL_DESC_SCALE_TYPE, scaleType);
    ATTRIBUTE(MATMUL_DESC_POINTER_MODE, pointerMode);
    ATTRIBUTE(MATMUL_DESC_TRANSA, transformA);
    ATTRIBUTE(MATMUL_DESC_TRANSB, transformB);
    ATTRIBUTE(MATMUL_DESC_TRANSC, transformC);
    ATTRIBUTE(MATMUL_DESC_FILL_MODE, fill);
    ATTRIBUTE(MATMUL_DESC_EPILOGUE, epilogue);
    ATTRIBUTE(MATMUL_DESC_BIAS_POINTER, bias);
    ATTRIBUTE(MATMUL_DESC_BIAS_BATCH_STRIDE, biasStride);
    ATTRIBUTE(MATMUL_DESC_BIAS_DATA_TYPE, biasType);
    ATTRIBUTE(MATMUL_DESC_EPILOGUE_AUX_POINTER, auxiliary);
    ATTRIBUTE(MATMUL_DESC_EPILOGUE_AUX_LD, auxiliaryLeadingDimension);
    ATTRIBUTE(MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE, auxiliaryStride);
    ATTRIBUTE(MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE, auxiliaryType);
    ATTRIBUTE(MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER, scaleAuxiliary.factors);
    ATTRIBUTE(MATMUL_DESC_EPILOGUE_AUX_SCALE_MODE, scaleAuxiliary.mode);
    ATTRIBUTE(MATMUL_DESC_EPILOGUE_AUX_AMAX_POINTER, maximumAuxiliary);
    ATTRIBUTE(MATMUL_DESC_ALPHA_VECTOR_BATCH_STRIDE, alphaStride);
    ATTRIBUTE(MATMUL_DESC_SM_COUNT_TARGET, multiprocessorTarget);
    ATTRIBUTE(MATMUL_DESC_FAST_ACCUM, accumulatesFast);
    ATTRIBUTE(MATMUL_DESC_A_SCALE_POINTER, scaleA.factors);
    ATTRIBUTE(MATMUL_DESC_A_SCALE_MODE, scaleA.mode);
    ATTRIBUTE(MATMUL_DESC_B_SCALE_POINTER, scaleB.factors);
    ATTRIBUTE(MATMUL_DESC_B_SCALE_MODE, scaleB.mode);
    ATTRIBUTE(MATMUL_DESC_C_SCALE_POINTER, scaleC.factors);
    ATTRIBUTE(MATMUL_DESC_C_SCALE_MODE, scaleC.mode);
    ATTRIBUTE(MATMUL_DESC_D_SCALE_POINTER, scaleD.factors);
    ATTRIBUTE(MATMUL_DESC_D_SCALE_MODE, scaleD.mode);
    ATTRIBUTE(MATMUL_DESC_D_OUT_SCALE_POINTER, scaleOutput.factors);
    ATTRIBUTE(MATMUL_DESC_D_OUT_SCALE_MODE, scaleOutput.mode);
    ATTRIBUTE(MATMUL_DESC_AMAX_D_POINTER, maximumD);
#if CUBLAS_VERSION >= 130100
  case CUBLASLT_MATMUL_DESC_EMULATION_DESCRIPTOR:
    refuseUse("CUBLASLT_MATMUL_DESC_EMULATION_DESCRIPTOR");
#endif
  default:
    return {};
  }
}

Bytes attributeOf(Preference &contents, cublasLtMatmulPreferenceAttributes_t attribute) {
  switch (attribute) {
    ATTRIBUTE(MATMUL_PREF_SEARCH_MODE, searchMode);
    ATTRIBUTE(MATMUL_PREF_MAX_WORKSPACE_BYTES, workspaceBytes);
    ATTRIBUTE(MATMUL_PREF_REDUCTION_SCHEME_MASK, reductionSchemes);
    ATTRIBUTE(MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignmentA);
    ATTRIBUTE(MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignmentB);
    ATTRIBUTE(MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignmentC);
    ATTRIBUTE(MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignmentD);
    ATTRIBUTE(MATMUL_PREF_MAX_WAVES_COUNT, waves);
    ATTRIBUTE(MATMUL_PREF_IMPL_MASK, implementations);
  default:
    return {};
  }
}

template <class T>
void setAttribute(typename T::Opaque *descriptor, auto attribute, const void *value, size_t size) {
  const Bytes bytes = attributeOf(contentsOf<T>(descriptor), attribute);
  require(!bytes.empty() && value && size == bytes.size());
  std::memcpy(bytes.data(), value, size);
}

/// A size of zero asks for the size.
template <class T>
void getAttribute(typename T::Opaque *descriptor, auto attribute, void *value, size_t size, size_t *written) {
  const Bytes bytes = attributeOf(contentsOf<T>(descriptor), attribute);
  require(!bytes.empty() && (size == 0 ? written != nullptr : value && size == bytes.size()));
  if (size != 0)
    std::memcpy(value, bytes.data(), size);
  if (written)
    *written = bytes.size();
}

Layout newLayout(cudaDataType type, uint64_t rows, uint64_t columns, int64_t leadingDimension) {
  return {.type = type, .rows = rows, .columns = columns, .leadingDimension = leadingDimension};
}
MatmulDescriptor newMatmul(cublasComputeType_t compute, cudaDataType scale) {
  return {.compute = compute, .scaleType = scale};
}
Preference newPreference() { return {}; }

template <auto Make> void initialize(auto *descriptor, size_t size, auto... arguments) {
  require(descriptor != nullptr);
  require(size >= sizeof *descriptor, CUBLAS_STATUS_ALLOC_FAILED);
  new (descriptor) auto(Make(arguments...));
}

template <auto Make, class Opaque> void create(Opaque **descriptor, auto... arguments) {
  require(descriptor != nullptr);
  *descriptor = new Opaque;
  initialize<Make>(*descriptor, sizeof(Opaque), arguments...);
}

template <class T> void destroy(typename T::Opaque *descriptor) {
  if (descriptor)
    contentsOf<T>(descriptor).mark = 0;
  delete descriptor;
}

void createHandle(cublasLtHandle_t *handle) {
  static std::byte anyHandle;
  startContext();
  output(handle) = reinterpret_cast<cublasLtHandle_t>(&anyHandle);
}

} // namespace

#define DESCRIPTOR_CALLS(stem, Contents, make)                                                               \
  BLAS_CALL(cublasLt##stem##Create, create<make>)                                                            \
  BLAS_CALL(cublasLt##stem##Init_internal, initialize<make>)                                                 \
  BLAS_CALL(cublasLt##stem##Destroy, destroy<Contents>)                                                      \
  BLAS_CALL(cublasLt##stem##SetAttribute, setAttribute<Contents>)                                            \
  BLAS_CALL(cublasLt##stem##GetAttribute, getAttribute<Contents>)

DESCRIPTOR_CALLS(MatrixLayout, Layout, newLayout)
DESCRIPTOR_CALLS(MatmulDesc, MatmulDescriptor, newMatmul)
DESCRIPTOR_CALLS(MatmulPreference, Preference, newPreference)
BLAS_CALL(cublasLtCreate, createHandle)
BLAS_CALL(cublasLtDestroy, requireHandle)
BLAS_CALL(cublasLtGetProperty, getProperty)

size_t cublasLtGetVersion() { return CUBLAS_VERSION; }
size_t cublasLtGetCudartVersion() { return CUDART_VERSION; }
const char *cublasLtGetStatusName(cublasStatus_t status) { return nameOf(status); }
const char *cublasLtGetStatusString(cublasStatus_t status) { return descriptionOf(status); }
