#pragma once

// How the matrices of mma, wmma and wgmma are spread over a warp's registers.

#include "emulator/decode/decoder.h"
#include "emulator/instructions/matrix_tiles.h"

namespace hone::emulator {

enum class Element : uint8_t { F16, BF16, TF32, F32, F64, E4M3, E5M2, S32, S8, U8, S4, U4, B1 };

/// Takes the first type that is left.
std::optional<Element> takeElement(Decoder &decoder);

constexpr unsigned bitsOf(Element element) {
  constexpr unsigned bits[] = {16, 16, 32, 32, 64, 8, 8, 32, 8, 8, 4, 4, 1};
  return bits[static_cast<size_t>(element)];
}

/// Along k, in a factor's tile.
constexpr unsigned tileWidthOf(Element element) { return std::max(8 * tileRowBytes / bitsOf(element), 4U); }

constexpr bool isAccumulator(Element element) {
  return element == Element::F16 || element == Element::F32 || element == Element::F64 ||
         element == Element::S32;
}

/// Takes the first .row or .col that is left.
bool takeColumnMajor(Decoder &decoder);

/// An m × k matrix times a k × n one.
struct MatrixShape {
  unsigned m, n, k;

  /// One of mma or wmma.
  static MatrixShape take(Decoder &decoder);
  bool operator==(const MatrixShape &) const = default;
};

/// One operand, as the tiles of matrix_tiles.h.
struct Fragment {
  /// D is laid out as C.
  enum class Role : uint8_t { A, B, C };

  Element element;
  /// Whether the rows of its tiles are columns of the matrix, as they always are for B.
  bool isTransposed;
  /// In tiles.
  unsigned down, across;
  /// Row of tiles by row of tiles.
  std::vector<Slot> registers{};
  /// wmma's f16 factors have more registers than they need. Each of those, and the one that it repeats.
  std::vector<std::pair<Slot, Slot>> repeats{};

  /// The operand at `position`. sm_75 has a layout of its own for a single wmma accumulator.
  static Fragment ofOperand(Decoder &decoder, size_t position, bool isResult, Role role, MatrixShape shape,
                            Element element);
  /// A factor in temporaries, for the instruction to fill.
  static Fragment ofTemporaries(Decoder &decoder, Role role, MatrixShape shape, Element element);
};

} // namespace hone::emulator
