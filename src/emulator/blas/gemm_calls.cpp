// The GEMM family. Every form comes down to the strided one.

#include "emulator/blas/handle.h"
#include "emulator/blas/product.h"

using namespace hone::emulator::blas;

namespace {

using Transform = cublasOperation_t;

void stridedGemm(Handle handle, Transform transformA, Transform transformB, int64_t m, int64_t n, int64_t k,
                 Pointer alpha, Pointer a, int64_t lda, int64_t strideA, Pointer b, int64_t ldb,
                 int64_t strideB, Pointer beta, Pointer c, int64_t ldc, int64_t strideC, int64_t batchCount) {
  require(a.type == b.type && isGemmCombination(alpha.type, a.type, c.type), CUBLAS_STATUS_NOT_SUPPORTED);
  const Product product{
      handle.scalar("alpha", alpha), Operand::matrix("A", a, m, k, lda, transformA).withBatchStride(strideA),
      Operand::matrix("B", b, k, n, ldb, transformB).withBatchStride(strideB), handle.scalar("beta", beta),
      Operand::matrix("C", c, m, n, ldc).withBatchStride(strideC)};
  // Integer products load four elements at a time.
  const uint64_t offsets =
      reinterpret_cast<uintptr_t>(a.address) | reinterpret_cast<uintptr_t>(b.address) | lda | ldb;
  require(alpha.type != CUDA_R_32I || offsets % 4 == 0, CUBLAS_STATUS_NOT_SUPPORTED);
  product.submit({handle->stream, batchCount});
}

void gemm(Handle handle, Transform transformA, Transform transformB, int64_t m, int64_t n, int64_t k,
          Pointer alpha, Pointer a, int64_t lda, Pointer b, int64_t ldb, Pointer beta, Pointer c, int64_t ldc,
          int64_t batchCount = 1) {
  stridedGemm(handle, transformA, transformB, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0,
              batchCount);
}

/// With the types of the matrices, but not of the computation.
void mixedGemm(Handle handle, Transform transformA, Transform transformB, int64_t m, int64_t n, int64_t k,
               Pointer alpha, const void *a, cudaDataType typeA, int64_t lda, const void *b,
               cudaDataType typeB, int64_t ldb, Pointer beta, void *c, cudaDataType typeC, int64_t ldc) {
  gemm(handle, transformA, transformB, m, n, k, alpha, {a, typeA}, lda, {b, typeB}, ldb, beta, {c, typeC},
       ldc);
}

template <bool HasPointerArrays>
void stridedGemmEx(Handle handle, Transform transformA, Transform transformB, int64_t m, int64_t n, int64_t k,
                   const void *alpha, const void *a, cudaDataType typeA, int64_t lda, int64_t strideA,
                   const void *b, cudaDataType typeB, int64_t ldb, int64_t strideB, const void *beta,
                   const void *c, cudaDataType typeC, int64_t ldc, int64_t strideC, int64_t batchCount,
                   cublasComputeType_t compute, cublasGemmAlgo_t) {
  // Programs in C may still give a cudaDataType as the compute type. The header converts it only for C++.
  const cudaDataType scale = compute < CUBLAS_COMPUTE_16F
                                 ? static_cast<cudaDataType>(compute)
                                 : scaleTypeOf(compute, ElementType::of(typeC).isComplex);
  stridedGemm(handle, transformA, transformB, m, n, k, {alpha, scale}, {a, typeA, HasPointerArrays}, lda,
              strideA, {b, typeB, HasPointerArrays}, ldb, strideB, {beta, scale},
              {c, typeC, HasPointerArrays}, ldc, strideC, batchCount);
}

void batchedGemmEx(Handle handle, Transform transformA, Transform transformB, int64_t m, int64_t n, int64_t k,
                   const void *alpha, const void *const *a, cudaDataType typeA, int64_t lda,
                   const void *const *b, cudaDataType typeB, int64_t ldb, const void *beta, void *const *c,
                   cudaDataType typeC, int64_t ldc, int64_t batchCount, cublasComputeType_t compute,
                   cublasGemmAlgo_t algorithm) {
  stridedGemmEx<true>(handle, transformA, transformB, m, n, k, alpha, a, typeA, lda, 0, b, typeB, ldb, 0,
                      beta, c, typeC, ldc, 0, batchCount, compute, algorithm);
}

void gemmEx(Handle handle, Transform transformA, Transform transformB, int64_t m, int64_t n, int64_t k,
            const void *alpha, const void *a, cudaDataType typeA, int64_t lda, const void *b,
            cudaDataType typeB, int64_t ldb, const void *beta, void *c, cudaDataType typeC, int64_t ldc,
            cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
  stridedGemmEx<false>(handle, transformA, transformB, m, n, k, alpha, a, typeA, lda, 0, b, typeB, ldb, 0,
                       beta, c, typeC, ldc, 0, 1, compute, algorithm);
}

template <class... Arguments>
auto withNarrowIndices(cublasStatus_t(Arguments...))
    -> cublasStatus_t (*)(std::conditional_t<std::is_same_v<Arguments, int64_t>, int, Arguments>...);

} // namespace

/// The header overloads these names, so their type is taken from the form with 64-bit indices.
#define OVERLOADED_CALL(name, implementation)                                                                \
  BLAS_CALL_OF_TYPE(std::remove_pointer_t<decltype(withNarrowIndices(name##_64))>, name, implementation)     \
  BLAS_CALL(name##_64, implementation)

TYPED_CALLS(gemm_v2, gemm)
INDEXED_CALL(cublasHgemm, gemm)
INDEXED_CALL(cublasCgemm3m, gemm)
INDEXED_CALL(cublasZgemm3m, gemm)
TYPED_CALLS(gemmBatched, gemm)
INDEXED_CALL(cublasHgemmBatched, gemm)
INDEXED_CALL(cublasCgemm3mBatched, gemm)
TYPED_CALLS(gemmStridedBatched, stridedGemm)
INDEXED_CALL(cublasHgemmStridedBatched, stridedGemm)
INDEXED_CALL(cublasCgemm3mStridedBatched, stridedGemm)
INDEXED_CALL(cublasSgemmEx, mixedGemm)
INDEXED_CALL(cublasCgemmEx, mixedGemm)
INDEXED_CALL(cublasCgemm3mEx, mixedGemm)
OVERLOADED_CALL(cublasGemmEx, gemmEx)
OVERLOADED_CALL(cublasGemmBatchedEx, batchedGemmEx)
OVERLOADED_CALL(cublasGemmStridedBatchedEx, stridedGemmEx<false>)
