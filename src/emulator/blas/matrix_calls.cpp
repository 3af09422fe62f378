// The routines on matrices other than GEMM: gemv, ger, geam and the triangular solvers.

#include "emulator/blas/handle.h"
#include "emulator/blas/product.h"

using namespace hone::emulator::blas;

namespace {

using Transform = cublasOperation_t;

void stridedGemv(Handle handle, Transform transform, int64_t m, int64_t n, Pointer alpha, Pointer a,
                 int64_t lda, int64_t strideA, Pointer x, int64_t incx, int64_t strideX, Pointer beta,
                 Pointer y, int64_t incy, int64_t strideY, int64_t batchCount) {
  require(incx != 0 && incy != 0);
  const Operand matrix = Operand::matrix("A", a, m, n, lda).after(transform).withBatchStride(strideA);
  // Unlike GEMM, it does not scale its result when the sums are empty.
  const int64_t size = matrix.isEmpty() ? 0 : matrix.rows;
  Product{handle.scalar("alpha", alpha), matrix,
          Operand::vector("x", x, matrix.columns, incx).withBatchStride(strideX), handle.scalar("beta", beta),
          Operand::vector("y", y, size, incy).withBatchStride(strideY)}
      .submit({handle->stream, batchCount});
}

void gemv(Handle handle, Transform transform, int64_t m, int64_t n, Pointer alpha, Pointer a, int64_t lda,
          Pointer x, int64_t incx, Pointer beta, Pointer y, int64_t incy, int64_t batchCount = 1) {
  stridedGemv(handle, transform, m, n, alpha, a, lda, 0, x, incx, 0, beta, y, incy, 0, batchCount);
}

template <Transform TransformY>
void ger(Handle handle, int64_t m, int64_t n, Pointer alpha, Pointer x, int64_t incx, Pointer y, int64_t incy,
         Pointer a, int64_t lda) {
  require(incx != 0 && incy != 0);
  Product{handle.scalar("alpha", alpha), Operand::vector("x", x, m, incx),
          Operand::vector("y", y, n, incy).after(TransformY), Operand::constant(1),
          Operand::matrix("A", a, m, n, lda)}
      .submit({handle->stream});
}

void geam(Handle handle, Transform transformA, Transform transformB, int64_t m, int64_t n, Pointer alpha,
          Pointer a, int64_t lda, Pointer beta, Pointer b, int64_t ldb, Pointer c, int64_t ldc) {
  const std::pair<Operand, Operand> terms[] = {
      {handle.scalar("alpha", alpha), Operand::matrix("A", a, m, n, lda, transformA)},
      {handle.scalar("beta", beta), Operand::matrix("B", b, m, n, ldb, transformB)}};
  const Operand result = Operand::matrix("C", c, m, n, ldc);
  if (result.isEmpty())
    return;
  require((a.address != c.address || (transformA == CUBLAS_OP_N && lda == ldc)) &&
          (b.address != c.address || (transformB == CUBLAS_OP_N && ldb == ldc)));
  submitFor(result, {handle->stream}, [=]<class T>(const Instance &instance) {
    instance.locate(result);
    Matrix<T> sum(m, n);
    for (const auto &[scalar, matrix] : terms)
      if (const T factor = instance.readScalar<T>(scalar); factor != T())
        instance.forEach<T>(matrix, [&](T element, int64_t row, int64_t column) {
          sum(row, column) += scaled(element, factor);
        });
    instance.write(result, std::move(sum));
  });
}

/// Submits B = alpha inverse(A) B, where A is triangular.
void solve(const Submission &submission, const Operand &alpha, Operand a, bool isLower,
           cublasDiagType_t diagonal, Operand b) {
  require(diagonal == CUBLAS_DIAG_UNIT || diagonal == CUBLAS_DIAG_NON_UNIT);
  if (b.isEmpty())
    return;
  // With its equations and unknowns in the opposite order, an upper triangle is a lower one.
  if (!isLower) {
    a = a.withRowsReversed().after(CUBLAS_OP_T).withRowsReversed().after(CUBLAS_OP_T);
    b = b.withRowsReversed();
  }
  submitFor(b, submission, [=]<class T>(const Instance &instance) {
    instance.locate(b);
    const T factor = instance.readScalar<T>(alpha);
    if (factor == T())
      return instance.write(b, Matrix<T>(b.rows, b.columns));
    Matrix<T> triangle = instance.read<T>(a), solution = instance.read<T>(b);
    for (int64_t index = 0; diagonal == CUBLAS_DIAG_UNIT && index < triangle.rows; ++index)
      triangle(index, index) = 1;
    for (T &element : solution.elements)
      element = scaled(element, factor);
    solveLower(triangle, solution);
    instance.write(b, std::move(solution));
  });
}

bool isLowerAfter(Transform transform, cublasFillMode_t fill) {
  require(fill == CUBLAS_FILL_MODE_LOWER || fill == CUBLAS_FILL_MODE_UPPER);
  return (fill == CUBLAS_FILL_MODE_LOWER) == (transform == CUBLAS_OP_N);
}

void trsm(Handle handle, cublasSideMode_t side, cublasFillMode_t fill, Transform transform,
          cublasDiagType_t diagonal, int64_t m, int64_t n, Pointer alpha, Pointer a, int64_t lda, Pointer b,
          int64_t ldb, int64_t batchCount = 1) {
  require(side == CUBLAS_SIDE_LEFT || side == CUBLAS_SIDE_RIGHT);
  const bool isLeft = side == CUBLAS_SIDE_LEFT;
  const int64_t size = isLeft ? m : n;
  // X A = B is the transpose of a system with A on the left.
  const Transform toLeft = isLeft ? CUBLAS_OP_N : CUBLAS_OP_T;
  solve({handle->stream, batchCount}, handle.scalar("alpha", alpha),
        Operand::matrix("A", a, size, size, lda, transform).after(toLeft),
        isLowerAfter(transform, fill) == isLeft, diagonal, Operand::matrix("B", b, m, n, ldb).after(toLeft));
}

void trsv(Handle handle, cublasFillMode_t fill, Transform transform, cublasDiagType_t diagonal, int64_t n,
          Pointer a, int64_t lda, Pointer x, int64_t incx) {
  require(incx != 0);
  solve({handle->stream}, Operand::constant(1), Operand::matrix("A", a, n, n, lda, transform),
        isLowerAfter(transform, fill), diagonal, Operand::vector("x", x, n, incx));
}

} // namespace

#define BATCHED_GEMV_CALLS(types)                                                                            \
  INDEXED_CALL(cublas##types##gemvBatched, gemv) INDEXED_CALL(cublas##types##gemvStridedBatched, stridedGemv)

TYPED_CALLS(gemv_v2, gemv)
TYPED_CALLS(gemvBatched, gemv)
TYPED_CALLS(gemvStridedBatched, stridedGemv)
BATCHED_GEMV_CALLS(HSH)
BATCHED_GEMV_CALLS(HSS)
BATCHED_GEMV_CALLS(TST)
BATCHED_GEMV_CALLS(TSS)
INDEXED_CALL(cublasSger_v2, ger<CUBLAS_OP_T>)
INDEXED_CALL(cublasDger_v2, ger<CUBLAS_OP_T>)
INDEXED_CALL(cublasCgeru_v2, ger<CUBLAS_OP_T>)
INDEXED_CALL(cublasZgeru_v2, ger<CUBLAS_OP_T>)
INDEXED_CALL(cublasCgerc_v2, ger<CUBLAS_OP_C>)
INDEXED_CALL(cublasZgerc_v2, ger<CUBLAS_OP_C>)
TYPED_CALLS(geam, geam)
TYPED_CALLS(trsm_v2, trsm)
TYPED_CALLS(trsmBatched, trsm)
TYPED_CALLS(trsv_v2, trsv)
