#pragma once

#include "emulator/blas/algebra.h"

#include <library_types.h>

#include <array>
#include <cstddef>
#include <cstring>

namespace hone::emulator::blas {

/// An element as it lies in memory, for routines that only move it.
using Bits = std::array<std::byte, sizeof(Complex)>;

/// How numbers of one cudaDataType lie in memory. A complex one is two parts.
struct ElementType {
  /// Fails with CUBLAS_STATUS_NOT_SUPPORTED for a type that no routine takes.
  static ElementType of(cudaDataType type);

  size_t size() const { return isComplex ? 2 * partSize : partSize; }

  void load(double &to, const std::byte *from) const { to = loadPart(from); }
  void load(Complex &to, const std::byte *from) const {
    to = {loadPart(from), isComplex ? loadPart(from + partSize) : 0};
  }
  void load(Bits &to, const std::byte *from) const { std::memcpy(to.data(), from, size()); }

  void store(std::byte *to, Complex from) const {
    storePart(to, from.real());
    if (isComplex)
      storePart(to + partSize, from.imag());
  }
  void store(std::byte *to, const Bits &from) const { std::memcpy(to, from.data(), size()); }

  double (*loadPart)(const std::byte *);
  /// Rounds to nearest. The 8-bit types saturate, and the wider integers wrap.
  void (*storePart)(std::byte *, double);
  size_t partSize;
  bool isComplex;
};

constexpr bool isFp8(cudaDataType type) { return type == CUDA_R_8F_E4M3 || type == CUDA_R_8F_E5M2; }

} // namespace hone::emulator::blas
