#pragma once

#include <library_types.h>

#include <cstddef>

namespace hone::emulator::blas {

/// How numbers of one cudaDataType lie in memory. A complex one is two parts.
struct ElementType {
  /// Fails with CUBLAS_STATUS_NOT_SUPPORTED for a type that no routine takes.
  static ElementType of(cudaDataType type);

  size_t size() const { return isComplex ? 2 * partSize : partSize; }

  double (*loadPart)(const std::byte *);
  /// Rounds to nearest. The 8-bit types saturate, and the wider integers wrap.
  void (*storePart)(std::byte *, double);
  size_t partSize;
  bool isComplex;
};

constexpr bool isFp8(cudaDataType type) { return type == CUDA_R_8F_E4M3 || type == CUDA_R_8F_E5M2; }

} // namespace hone::emulator::blas
