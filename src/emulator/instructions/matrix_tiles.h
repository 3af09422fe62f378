#pragma once

// Every operand of a matrix instruction is made of tiles of 8 rows, with four lanes to a row. A factor's tile
// is one register: a row has 16 bytes along k, or 32 of f64. An accumulator's has 8 columns, and unless they
// are of f16, the even and the odd ones have a register each.

#include "emulator/machine/lanes.h"

#include <cstring>

namespace hone::emulator {

constexpr unsigned tileRows = 8, tileRowBytes = 16;

template <auto Source, class T, size_t... Index>
[[gnu::always_inline]] inline std::array<T, sizeof...(Index)>
permuted(const std::array<T, sizeof...(Index)> &values, std::index_sequence<Index...>) {
  const auto all = __builtin_bit_cast(Vector<T, sizeof...(Index)>, values);
  return __builtin_bit_cast(std::array<T, sizeof...(Index)>,
                            __builtin_shufflevector(all, all, Source(Index)...));
}

/// Element `index` of the result is element `Source(index)` of `values`.
template <auto Source, class T, size_t Count>
[[gnu::always_inline]] inline std::array<T, Count> permuted(const std::array<T, Count> &values) {
  return permuted<Source>(values, std::make_index_sequence<Count>());
}

/// Of a matrix that has `Rows` rows.
template <unsigned Rows, class T, size_t Count>
[[gnu::always_inline]] inline std::array<T, Count> transposed(const std::array<T, Count> &matrix) {
  return permuted<[](size_t index) { return index % Rows * (Count / Rows) + index / Rows; }>(matrix);
}

/// Of an 8 × 8 tile of 16-bit elements.
[[gnu::always_inline]] inline Lanes<uint32_t> transposedHalves(const Lanes<uint32_t> &tile) {
  return std::bit_cast<Lanes<uint32_t>>(transposed<tileRows>(std::bit_cast<std::array<uint16_t, 64>>(tile)));
}

/// A `Whole` made of `Lines` pieces of memory, of which `lineAt(index)` gives each. It is put together in
/// the processor's registers, as a wide load of what narrow stores have just written would stall.
template <class Whole, unsigned Lines> [[gnu::always_inline]] inline Whole readLines(const auto &lineAt) {
  constexpr unsigned words = sizeof(Whole) / sizeof(uint64_t), perLine = words / Lines;
  Vector<uint64_t, words> whole;
#pragma unroll
  for (unsigned line = 0; line < Lines; ++line) {
    Vector<uint64_t, perLine> piece;
    std::memcpy(&piece, lineAt(line), sizeof piece);
#pragma unroll
    for (unsigned word = 0; word < perLine; ++word)
      whole[line * perLine + word] = piece[word];
  }
  return __builtin_bit_cast(Whole, whole);
}

template <unsigned Lines>
[[gnu::always_inline]] inline void writeLines(const auto &whole, const auto &lineAt) {
  constexpr unsigned bytes = sizeof whole / Lines;
  for (unsigned line = 0; line < Lines; ++line)
    std::memcpy(lineAt(line), reinterpret_cast<const std::byte *>(&whole) + line * bytes, bytes);
}

} // namespace hone::emulator
