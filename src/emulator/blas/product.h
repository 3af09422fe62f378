#pragma once

#include "emulator/blas/operand.h"

namespace hone::emulator::blas {

/// alpha A B + beta C. Each of alpha and beta is a scalar, or has an element for each row.
struct Product {
  /// As in BLAS, A and B are not read if alpha is zero, nor C if beta is.
  template <class T> Matrix<T> compute(const Instance &instance) const;

  /// Submits C = alpha A B + beta C.
  void submit(const Submission &submission) const;

  Operand alpha, a, b, beta, c;
  /// Further factors, which 8-bit numbers need: for the rows of A, the columns of B, and C.
  struct {
    Operand a = Operand::constant(1), b = a, c = a;
  } scales{};
};

/// The type of alpha and beta that goes with a compute type.
cudaDataType scaleTypeOf(cublasComputeType_t compute, bool isComplex);

/// Whether cublasGemmEx takes these types of inputs and output with that type of alpha and beta.
bool isGemmCombination(cudaDataType scale, cudaDataType input, cudaDataType result);

} // namespace hone::emulator::blas
