// cublasLtMatmul, and the search for its algorithm.

#include "emulator/blas/epilogue.h"

using namespace hone::emulator::blas;

namespace {

using Descriptor = cublasLtMatmulDesc_t;
using MatrixLayout = cublasLtMatrixLayout_t;

Operand operandOf(const char *name, const void *address, const Layout &layout) {
  if (layout.order != CUBLASLT_ORDER_COL && layout.order != CUBLASLT_ORDER_ROW)
    refuseUse("a tiled order");
  if (layout.planeOffset != 0)
    refuseUse("planar complex numbers");
  if (layout.type > CUDA_R_8F_E5M2)
    refuseUse("4-bit or 6-bit numbers");
  const Pointer pointer(address, layout.type, layout.batchMode == CUBLASLT_BATCH_MODE_POINTER_ARRAY);
  return Operand::matrix(name, pointer, layout.rows, layout.columns, layout.leadingDimension,
                         layout.order == CUBLASLT_ORDER_ROW ? CUBLAS_OP_T : CUBLAS_OP_N)
      .withBatchStride(pointer.isArray ? 0 : layout.batchStride);
}

/// Beyond cublasGemmEx's combinations, there are 8-bit results and 8-bit floating-point inputs.
bool isCombination(const MatmulDescriptor &descriptor, cudaDataType a, cudaDataType b, cudaDataType c,
                   cudaDataType d) {
  const cudaDataType scale = descriptor.scaleType,
                     usualScale = scaleTypeOf(descriptor.compute, ElementType::of(d).isComplex);
  if (isFp8(a) && isFp8(b))
    return scale == CUDA_R_32F && usualScale == scale && (a == CUDA_R_8F_E4M3 || b == CUDA_R_8F_E4M3) &&
           (c == CUDA_R_16F || c == CUDA_R_16BF ? d == c || isFp8(d) : c == CUDA_R_32F && d == c);
  if (a != b || c != d)
    return false;
  if (a == CUDA_R_8I && d == CUDA_R_8I)
    return usualScale == CUDA_R_32I && (scale == CUDA_R_32F || scale == usualScale);
  return scale == usualScale && isGemmCombination(scale, a, d);
}

/// A problem without its alpha and beta, whose sizes and types have been checked.
struct Matmul {
  Matmul(Descriptor given, std::array<MatrixLayout, 4> layouts, std::array<const void *, 4> addresses = {})
      : descriptor(contentsOf<MatmulDescriptor>(given)),
        d(operandOf("D", addresses[3], contentsOf<Layout>(layouts[3]))),
        product{Operand::constant(1),
                operandOf("A", addresses[0], contentsOf<Layout>(layouts[0])).after(descriptor.transformA),
                operandOf("B", addresses[1], contentsOf<Layout>(layouts[1])).after(descriptor.transformB),
                Operand::constant(0), operandOf("C", addresses[2], contentsOf<Layout>(layouts[2]))},
        epilogue(descriptor, product, d), batchCount(contentsOf<Layout>(layouts[3]).batchCount) {
    const Operand &a = product.a, &b = product.b, &c = product.c;
    require(a.rows == d.rows && a.columns == b.rows && b.columns == d.columns && c.rows == d.rows &&
            c.columns == d.columns);
    for (MatrixLayout layout : layouts)
      require(contentsOf<Layout>(layout).batchCount == batchCount);
    require(isCombination(descriptor, a.pointer.type, b.pointer.type, c.pointer.type, d.pointer.type) &&
                descriptor.transformC == CUBLAS_OP_N &&
                (epilogue.isPlain() || contentsOf<Layout>(layouts[3]).order == CUBLASLT_ORDER_COL),
            CUBLAS_STATUS_NOT_SUPPORTED);
    if (descriptor.fill != CUBLAS_FILL_MODE_FULL)
      refuseUse("a fill mode");
    if (descriptor.scaleAuxiliary.factors || descriptor.maximumAuxiliary || descriptor.scaleOutput.factors)
      refuseUse("a scale or maximum of the auxiliary matrix, or computed scales");
  }

  MatmulDescriptor descriptor;
  Operand d;
  Product product;
  Epilogue epilogue;
  int64_t batchCount;
};

void setScalars(Matmul &matmul, const void *alpha, const void *beta) {
  const cublasLtPointerMode_t mode = matmul.descriptor.pointerMode;
  require(static_cast<unsigned>(mode) <= CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST);
  const auto factor = [&](const char *name, const void *address, bool isVector) {
    require(address != nullptr);
    const Pointer pointer(address, matmul.descriptor.scaleType);
    return isVector ? Operand::vector(name, pointer, matmul.d.rows)
                    : Operand::scalar(name, pointer, mode != CUBLASLT_POINTER_MODE_DEVICE);
  };
  matmul.product.alpha = factor("alpha", alpha, mode >= CUBLASLT_POINTER_MODE_DEVICE_VECTOR);
  if (mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST)
    matmul.product.alpha.batchStride = matmul.descriptor.alphaStride;
  if (mode != CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO)
    matmul.product.beta = factor("beta", beta, mode == CUBLASLT_POINTER_MODE_DEVICE_VECTOR);
}

/// One factor, or one for each of `count` rows or columns.
Operand factorsOf(const char *name, const Scale &scale, int64_t count = 1) {
  if (scale.mode != CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F &&
      scale.mode != CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F)
    refuseUse("scales for blocks");
  return scale.factors ? Operand::vector(name, scale.factors,
                                         scale.mode == CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F ? 1 : count)
                       : Operand::constant(1);
}

void matmul(cublasLtHandle_t handle, Descriptor descriptor, const void *alpha, const void *a,
            MatrixLayout layoutA, const void *b, MatrixLayout layoutB, const void *beta, const void *c,
            MatrixLayout layoutC, void *d, MatrixLayout layoutD, const cublasLtMatmulAlgo_t *, void *, size_t,
            cudaStream_t stream) {
  requireHandle(handle);
  // Programs whose beta is zero may leave C out.
  Matmul problem(descriptor, {layoutA, layoutB, layoutC || c ? layoutC : layoutD, layoutD}, {a, b, c, d});
  setScalars(problem, alpha, beta);
  if (problem.d.isEmpty())
    return;
  require(d != nullptr);
  problem.epilogue.requirePointers();
  const MatmulDescriptor &given = problem.descriptor;
  const Operand scaleD = factorsOf("the scale of D", given.scaleD);
  problem.product.scales = {factorsOf("the scale of A", given.scaleA, problem.d.rows),
                            factorsOf("the scale of B", given.scaleB, problem.d.columns),
                            factorsOf("the scale of C", given.scaleC)};
  submitFor(problem.d, {stream, problem.batchCount}, [=]<class T>(const Instance &instance) {
    instance.locate(problem.d);
    Matrix<T> result = problem.product.compute<T>(instance);
    if constexpr (std::is_same_v<T, double>) {
      problem.epilogue.apply(instance, problem.product, result);
      const auto factor = instance.readScalar<double>(scaleD);
      const Operand maximumD = Operand::vector("the maximum of D", problem.descriptor.maximumD, 1);
      double maximum =
          maximumD.pointer.address && !instance.isFirst() ? instance.readScalar<double>(maximumD) : 0;
      for (double &element : result.elements) {
        maximum = std::max(maximum, std::abs(element));
        element *= factor;
      }
      if (maximumD.pointer.address)
        instance.writeScalar(maximumD, maximum);
    }
    instance.write(problem.d, std::move(result));
  });
}

void checkAlgorithm(cublasLtHandle_t handle, Descriptor descriptor, MatrixLayout a, MatrixLayout b,
                    MatrixLayout c, MatrixLayout d, const cublasLtMatmulAlgo_t *algorithm,
                    cublasLtMatmulHeuristicResult_t *result) {
  requireHandle(handle);
  const Matmul checked(descriptor, {a, b, c, d});
  output(result) = {.algo = output(algorithm), .state = CUBLAS_STATUS_SUCCESS, .wavesCount = 1};
}

void findAlgorithms(cublasLtHandle_t handle, Descriptor descriptor, MatrixLayout a, MatrixLayout b,
                    MatrixLayout c, MatrixLayout d, cublasLtMatmulPreference_t preference, int wanted,
                    cublasLtMatmulHeuristicResult_t *results, int *found) {
  output(found) = 0;
  contentsOf<Preference>(preference);
  require(wanted > 0);
  constexpr cublasLtMatmulAlgo_t onlyAlgorithm{};
  checkAlgorithm(handle, descriptor, a, b, c, d, &onlyAlgorithm, results);
  *found = 1;
}

} // namespace

BLAS_CALL(cublasLtMatmul, matmul)
BLAS_CALL(cublasLtMatmulAlgoCheck, checkAlgorithm)
BLAS_CALL(cublasLtMatmulAlgoGetHeuristic, findAlgorithms)
