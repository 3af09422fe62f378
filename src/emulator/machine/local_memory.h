#pragma once

#include "emulator/machine/lanes.h"

#include <cstddef>
#include <vector>

namespace hone::emulator {

/// The stacks of a warp's threads, interleaved word by word as on a GPU, so that the same variable of all
/// lanes is one vector.
class LocalMemory {
public:
  static constexpr uint32_t wordBytes = 4;

  /// Makes each stack at least that long.
  void reserve(uint32_t bytes) {
    if (const size_t rows = (bytes + wordBytes - 1) / wordBytes; rows > rows_.size())
      rows_.resize(rows);
  }

  Lanes<uint32_t> &wordsAt(uint32_t offset) { return rows_[offset / wordBytes].words; }

  /// Only the bytes up to the end of the word follow it.
  std::byte *byteAt(uint32_t offset, unsigned lane) {
    return reinterpret_cast<std::byte *>(&wordsAt(offset)[lane]) + offset % wordBytes;
  }

private:
  std::vector<Row> rows_;
};

} // namespace hone::emulator
