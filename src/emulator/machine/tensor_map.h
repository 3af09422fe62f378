#pragma once

#include "ptx/types.h"

#include <array>
#include <string_view>

namespace hone::emulator {

/// Tensor copies move, and swizzles exchange, so many bytes at a time.
constexpr unsigned chunkBytes = 16;

/// Where a chunk goes in shared memory when those within `span` bytes are swizzled. The pattern starts at a
/// line of 128 bytes whose number, modulo 8, is `firstLine`.
constexpr uint32_t swizzled(uint32_t address, unsigned span, unsigned firstLine = 0) {
  return address ^ ((address / 128 - firstLine) & (span / chunkBytes - 1)) * chunkBytes;
}

/// What a CUtensorMap holds here; NVIDIA's format is not public. Device code may make one by setting the
/// fields of zeroed memory. Dimension 0 is the innermost.
struct [[gnu::may_alias]] TensorMap {
  static constexpr unsigned mostDimensions = 5, bytes = 128, alignment = 64;

  /// In the order of tensormap.replace.
  enum class Element : uint8_t {
    U8,
    U16,
    U32,
    S32,
    U64,
    S64,
    F16,
    F32,
    FlushedF32,
    F64,
    BF16,
    TF32,
    FlushedTF32
  };
  static constexpr std::array types = [] {
    using enum ptx::Type;
    return std::array{U8, U16, U32, S32, U64, S64, F16, F32, F32, F64, BF16, F32, F32};
  }();

  uint64_t address = 0;
  /// CUTLASS clears a bit here, to get round a fault of the driver.
  uint64_t unused = 0;
  std::array<uint64_t, mostDimensions> sizes{};
  /// In bytes, from dimension 1.
  std::array<uint64_t, mostDimensions - 1> strides{};
  /// For im2col, the channels of a pixel and then the pixels of a column.
  std::array<uint16_t, mostDimensions> box{};
  /// For im2col, what is added to the first and the last coordinate of each of W, H and D.
  std::array<int16_t, mostDimensions - 2> lowerCorner{}, upperCorner{};
  std::array<uint8_t, mostDimensions> steps{};
  uint8_t lastDimension = 0;
  Element element = Element::U8;
  /// These number their choices as cuda.h does.
  uint8_t interleave = 0, swizzle = 0, fillsNan = 0;
  uint8_t isIm2col = 0;

  ptx::Type type() const { return types[static_cast<size_t>(element)]; }
  /// Of what dimension 0 counts: an element, or a slice of channels if they are interleaved.
  unsigned unitBytes() const { return interleave != 0 ? 8 << interleave : ptx::sizeOf(type()); }
  unsigned swizzleSpan() const { return chunkBytes << swizzle; }

  /// The first rule of cuTensorMapEncodeTiled or cuTensorMapEncodeIm2col that it breaks; empty if none.
  std::string_view brokenRule() const;
};
static_assert(sizeof(TensorMap) == TensorMap::bytes);

} // namespace hone::emulator
