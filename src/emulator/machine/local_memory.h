#pragma once

#include "emulator/machine/code.h"

#include <cstddef>
#include <vector>

namespace hone::emulator {

/// The stacks of a warp's threads, interleaved word by word as on a GPU, so that the same variable of all
/// lanes is one vector.
class LocalMemory {
public:
  static constexpr uint32_t wordBytes = 4, origin = Origins::local;

  /// The number of the word that holds an address.
  static size_t indexOf(uint32_t address) { return (address - origin) / wordBytes; }

  /// Makes each stack reach at least up to the address `end`, and on as far as a wide load's unused bytes
  /// may.
  void reserve(uint32_t end) {
    constexpr uint32_t widestLoad = 16;
    if (const size_t rows = indexOf(end + widestLoad - 1); rows > rows_.size())
      rows_.resize(rows);
  }

  Lanes<uint32_t> &wordsAt(uint32_t address) { return rows_[indexOf(address)].words; }

  /// Only the bytes up to the end of the word follow it.
  std::byte *byteAt(uint32_t address, unsigned lane) {
    return reinterpret_cast<std::byte *>(&wordsAt(address)[lane]) + address % wordBytes;
  }

private:
  std::vector<Row> rows_;
};

} // namespace hone::emulator
