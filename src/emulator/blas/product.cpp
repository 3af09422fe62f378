#include "emulator/blas/product.h"

#include <algorithm>

namespace hone::emulator::blas {

template <class T> Matrix<T> Product::compute(const Instance &instance) const {
  const auto isZero = [](const Matrix<T> &factor) {
    return std::ranges::all_of(factor.elements, [](T value) { return value == T(); });
  };
  Matrix<T> alphas = instance.read<T>(alpha), betas = instance.read<T>(beta), result(c.rows, c.columns);
  if (!isZero(alphas) && !a.isEmpty()) {
    instance.locate(a);
    instance.locate(b);
    // A and B are widened a slice at a time, as they can be far larger than the result.
    constexpr int64_t sliceElements = 1 << 18, leastDepth = 128;
    const int64_t depth = std::max(sliceElements / (c.rows + c.columns), leastDepth);
    for (int64_t first = 0; first < a.columns; first += depth)
      addProduct(result, instance.read<T>(a.someColumns(first, depth)),
                 instance.read<T>(b.someRows(first, depth)));
    Matrix<double> rowScales = instance.read<double>(scales.a),
                   columnScales = instance.read<double>(scales.b);
    result.forEach([&](T &element, int64_t row, int64_t column) {
      element = scaled(element, alphas(row) * rowScales(row) * columnScales(column));
    });
  }
  if (!isZero(betas)) {
    const auto scale = instance.readScalar<double>(scales.c);
    instance.forEach<T>(c, [&](T element, int64_t row, int64_t column) {
      result(row, column) += scaled(element, betas(row) * scale);
    });
  }
  return result;
}

template Matrix<double> Product::compute(const Instance &) const;
template Matrix<Complex> Product::compute(const Instance &) const;

void Product::submit(const Submission &submission) const {
  require(submission.batchCount >= 0);
  if (c.isEmpty() || submission.batchCount == 0)
    return;
  require(c.pointer.address != nullptr);
  submitFor(c, submission, [product = *this]<class T>(const Instance &instance) {
    // A wild size is to be reported before memory is taken for it.
    instance.locate(product.c);
    instance.write(product.c, product.compute<T>(instance));
  });
}

cudaDataType scaleTypeOf(cublasComputeType_t compute, bool isComplex) {
  switch (compute) {
  case CUBLAS_COMPUTE_16F:
  case CUBLAS_COMPUTE_16F_PEDANTIC:
    return CUDA_R_16F;
  case CUBLAS_COMPUTE_32F:
  case CUBLAS_COMPUTE_32F_PEDANTIC:
  case CUBLAS_COMPUTE_32F_FAST_16F:
  case CUBLAS_COMPUTE_32F_FAST_16BF:
  case CUBLAS_COMPUTE_32F_FAST_TF32:
  case CUBLAS_COMPUTE_32F_EMULATED_16BFX9:
    return isComplex ? CUDA_C_32F : CUDA_R_32F;
  case CUBLAS_COMPUTE_64F:
  case CUBLAS_COMPUTE_64F_PEDANTIC:
#if CUBLAS_VERSION >= 130100
  case CUBLAS_COMPUTE_64F_EMULATED_FIXEDPOINT:
#endif
    return isComplex ? CUDA_C_64F : CUDA_R_64F;
  case CUBLAS_COMPUTE_32I:
  case CUBLAS_COMPUTE_32I_PEDANTIC:
    return CUDA_R_32I;
  default:
    throw Failure{CUBLAS_STATUS_NOT_SUPPORTED};
  }
}

bool isGemmCombination(cudaDataType scale, cudaDataType input, cudaDataType result) {
  constexpr std::array<cudaDataType, 3> combinations[] = {
      {CUDA_R_16F, CUDA_R_16F, CUDA_R_16F},  {CUDA_R_32I, CUDA_R_8I, CUDA_R_32I},
      {CUDA_R_32F, CUDA_R_16F, CUDA_R_16F},  {CUDA_R_32F, CUDA_R_16BF, CUDA_R_16BF},
      {CUDA_R_32F, CUDA_R_8I, CUDA_R_32F},   {CUDA_R_32F, CUDA_R_16F, CUDA_R_32F},
      {CUDA_R_32F, CUDA_R_16BF, CUDA_R_32F}, {CUDA_R_32F, CUDA_R_32F, CUDA_R_32F},
      {CUDA_C_32F, CUDA_C_8I, CUDA_C_32F},   {CUDA_C_32F, CUDA_C_32F, CUDA_C_32F},
      {CUDA_R_64F, CUDA_R_64F, CUDA_R_64F},  {CUDA_C_64F, CUDA_C_64F, CUDA_C_64F}};
  return std::ranges::count(combinations, std::array{scale, input, result}) != 0;
}

} // namespace hone::emulator::blas
