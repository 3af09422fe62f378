#pragma once

#include "protocol/formula.h"
#include "protocol/kernel_summary.h"

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

namespace hone::protocol {

/// What a variant assumes of one slot.
struct Fact {
  enum class Kind : uint8_t {
    Unknown,
    /// The slot's bits are `value`.
    Equals,
    /// As an unsigned number it is less than `value`.
    Below,
    /// It is a pointer, not null, and a multiple of `value`, a power of two.
    Aligned
  };
  uint64_t value = 0;
  Kind kind = Kind::Unknown;
  /// For a pointer whose overlap is checked: no byte that one group writes is touched by another.
  uint8_t group = 0;

  bool operator==(const Fact &) const = default;

  bool holdsFor(uint64_t bits) const {
    switch (kind) {
    case Kind::Unknown:
      return true;
    case Kind::Equals:
      return bits == value;
    case Kind::Below:
      return bits < value;
    case Kind::Aligned:
      return bits != 0 && (bits & (value - 1)) == 0;
    }
    return false;
  }
};

/// With fewer blocks than this, a thread's index in the grid fits an int.
inline constexpr Fact smallGrid{1 << 21, Fact::Kind::Below};

/// One fact for each slot of a kernel.
using Facts = std::vector<Fact>;

/// The bytes that a kernel may touch through a pointer, counted from the pointer.
struct Extent {
  static constexpr int64_t lowest = std::numeric_limits<int64_t>::min();
  static constexpr int64_t highest = std::numeric_limits<int64_t>::max();
  int64_t begin = lowest;
  int64_t end = highest;
  /// The same for the first step of each walk: of threads and blocks, of loops, and of counters.
  int64_t firstBegin = lowest;
  int64_t firstEnd = highest;
  /// Where sizes are left dynamic, the launch may give a closer bound: from `limitBegin` to the largest of
  /// these, unless that is above `highest`.
  std::vector<Formula> limits{};
  int64_t limitBegin = 0;

  bool empty() const { return begin >= end; }
};

/// The source's name for a place, such as "out" or "params+8".
std::string nameOf(const KernelSummary &kernel, const Place &place);

/// For the log: "arg0=512 arg3:aligned16:group1 block.x=32".
std::string describeFacts(std::span<const Slot> slots, std::span<const Fact> facts);

/// To follow that: " with 64 bytes of arg2, 20 bytes of taps". It never shows the bytes.
std::string describeTables(const KernelSummary &kernel, std::span<const TablePiece> pieces);

} // namespace hone::protocol
