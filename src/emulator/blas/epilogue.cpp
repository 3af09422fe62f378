#include "emulator/blas/epilogue.h"

#include <algorithm>
#include <numbers>

namespace hone::emulator::blas {
namespace {

/// The bits of cublasLtEpilogue_t.
enum Part : unsigned {
  Relu = CUBLASLT_EPILOGUE_RELU,
  Bias = CUBLASLT_EPILOGUE_BIAS,
  Gelu = CUBLASLT_EPILOGUE_GELU,
  Auxiliary = CUBLASLT_EPILOGUE_RELU_AUX ^ Relu,
  ReluGradient = CUBLASLT_EPILOGUE_DRELU ^ Auxiliary,
  GeluGradient = CUBLASLT_EPILOGUE_DGELU ^ Auxiliary,
  SumOfD = CUBLASLT_EPILOGUE_DGELU_BGRAD ^ CUBLASLT_EPILOGUE_DGELU,
  SumOfA = CUBLASLT_EPILOGUE_BGRADA,
  SumOfB = CUBLASLT_EPILOGUE_BGRADB,
};

constexpr cublasLtEpilogue_t kinds[] = {
    CUBLASLT_EPILOGUE_DEFAULT,  CUBLASLT_EPILOGUE_BIAS,        CUBLASLT_EPILOGUE_RELU,
    CUBLASLT_EPILOGUE_RELU_AUX, CUBLASLT_EPILOGUE_RELU_BIAS,   CUBLASLT_EPILOGUE_RELU_AUX_BIAS,
    CUBLASLT_EPILOGUE_DRELU,    CUBLASLT_EPILOGUE_DRELU_BGRAD, CUBLASLT_EPILOGUE_GELU,
    CUBLASLT_EPILOGUE_GELU_AUX, CUBLASLT_EPILOGUE_GELU_BIAS,   CUBLASLT_EPILOGUE_GELU_AUX_BIAS,
    CUBLASLT_EPILOGUE_DGELU,    CUBLASLT_EPILOGUE_DGELU_BGRAD, CUBLASLT_EPILOGUE_BGRADA,
    CUBLASLT_EPILOGUE_BGRADB};

// cuBLASLt's GELU is the approximation by tanh.
constexpr double geluScale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi, geluCubic = 0.044715;

double geluTanh(double x) { return std::tanh(geluScale * (x + geluCubic * x * x * x)); }
double gelu(double x) { return x / 2 * (1 + geluTanh(x)); }
double geluSlope(double x) {
  const double t = geluTanh(x);
  return (1 + t + x * (1 - t * t) * geluScale * (1 + 3 * geluCubic * x * x)) / 2;
}

Matrix<double> sumsOfRows(Matrix<double> matrix) {
  Matrix<double> sums(matrix.rows, 1);
  matrix.forEach([&](double element, int64_t row, int64_t) { sums(row) += element; });
  return sums;
}

/// ReLU's mask has a bit for each element.
Matrix<double> maskOfPositives(Matrix<double> &values) {
  Matrix<double> mask((values.rows + 7) / 8, values.columns);
  values.forEach([&](double element, int64_t row, int64_t column) {
    mask(row / 8, column) += (element > 0) << row % 8;
  });
  return mask;
}

cudaDataType typeOr(int32_t chosen, cudaDataType otherwise) {
  return chosen == MatmulDescriptor::defaultType ? otherwise : static_cast<cudaDataType>(chosen);
}

Operand biasOf(const MatmulDescriptor &descriptor, const Product &product, const Operand &d) {
  cudaDataType type = d.pointer.type;
  if (type == CUDA_R_8I)
    type = descriptor.scaleType;
  else if (isFp8(product.a.pointer.type))
    type = product.c.pointer.type == CUDA_R_16F ? CUDA_R_16F : CUDA_R_16BF;
  return Operand::vector("the bias", {descriptor.bias, typeOr(descriptor.biasType, type)},
                         descriptor.epilogue == CUBLASLT_EPILOGUE_BGRADB ? d.columns : d.rows)
      .withBatchStride(descriptor.biasStride);
}

Operand auxiliaryOf(const MatmulDescriptor &descriptor, const Operand &d) {
  if (!(descriptor.epilogue & unsigned{Auxiliary}))
    return Operand::constant(0);
  const bool isMask = descriptor.epilogue & (Relu | ReluGradient);
  const int64_t stride = descriptor.auxiliaryLeadingDimension, perElement = isMask ? 8 : 1;
  require(stride >= d.rows && (stride | descriptor.auxiliaryStride) % (isMask ? 128 : 8) == 0);
  const cudaDataType type = isMask ? CUDA_R_8U : typeOr(descriptor.auxiliaryType, d.pointer.type);
  return Operand::matrix("the auxiliary matrix", {descriptor.auxiliary, type},
                         (d.rows + perElement - 1) / perElement, d.columns, stride / perElement)
      .withBatchStride(descriptor.auxiliaryStride / perElement);
}

} // namespace

Epilogue::Epilogue(const MatmulDescriptor &descriptor, const Product &product, const Operand &d)
    : kind_(descriptor.epilogue), bias_(biasOf(descriptor, product, d)),
      auxiliary_(auxiliaryOf(descriptor, d)) {
  require(std::ranges::count(kinds, kind_) != 0);
  require(isPlain() || !(d.isComplex() || bias_.isComplex() || auxiliary_.isComplex()),
          CUBLAS_STATUS_NOT_SUPPORTED);
}

void Epilogue::requirePointers() const {
  require(!has(Bias | SumOfA | SumOfB | SumOfD) || bias_.pointer.address);
  require(!has(Auxiliary) || auxiliary_.pointer.address);
}

void Epilogue::apply(const Instance &instance, const Product &product, Matrix<double> &result) const {
  if (has(Bias)) {
    Matrix<double> bias = instance.read<double>(bias_);
    result.forEach([&](double &element, int64_t row, int64_t) { element += bias(row); });
  }
  if (has(Relu | Gelu)) {
    if (has(Auxiliary))
      instance.write(auxiliary_, has(Relu) ? maskOfPositives(result) : result);
    for (double &element : result.elements)
      element = has(Relu) ? std::max(element, 0.0) : gelu(element);
  }
  if (has(ReluGradient | GeluGradient)) {
    Matrix<double> saved = instance.read<double>(auxiliary_);
    result.forEach([&](double &element, int64_t row, int64_t column) {
      if (has(GeluGradient))
        element *= geluSlope(saved(row, column));
      else if ((static_cast<unsigned>(saved(row / 8, column)) >> row % 8 & 1) == 0)
        element = 0;
    });
  }
  if (has(SumOfD))
    instance.write(bias_, sumsOfRows(result));
  if (has(SumOfA | SumOfB))
    instance.write(bias_,
                   sumsOfRows(instance.read<double>(has(SumOfA) ? product.a : product.b.after(CUBLAS_OP_T))));
}

} // namespace hone::emulator::blas
