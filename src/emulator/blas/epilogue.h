#pragma once

#include "emulator/blas/descriptors.h"
#include "emulator/blas/product.h"

namespace hone::emulator::blas {

/// What cublasLtMatmul does between the product and D: a bias, then an activation, or the gradients of those.
class Epilogue {
public:
  /// Checks all of the descriptor's part but its pointers, which a search for algorithms need not have.
  Epilogue(const MatmulDescriptor &descriptor, const Product &product, const Operand &d);

  bool isPlain() const { return kind_ == CUBLASLT_EPILOGUE_DEFAULT; }
  void requirePointers() const;
  void apply(const Instance &instance, const Product &product, Matrix<double> &result) const;

private:
  bool has(unsigned parts) const { return (kind_ & parts) != 0; }

  cublasLtEpilogue_t kind_;
  Operand bias_, auxiliary_;
};

} // namespace hone::emulator::blas
