#pragma once

// How a launch reuses global and local memory, described apart from any cache. So one count serves for every
// occupancy, which is known only once ptxas has run.

#include "model/amounts.h"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace hone::model {

constexpr unsigned sectorBytes = 32, sectorsPerLine = 4, lineBytes = sectorBytes * sectorsPerLine;

/// Of a line, given a bit for each. The emulator is built for processors that may lack an instruction for it.
constexpr unsigned countSectors(unsigned sectors) { return 0x4332322132212110 >> 4 * sectors & 0xf; }

/// DRAM gives two sectors at a time. `sectors` has a bit for each of a line's.
constexpr uint8_t withPairs(uint8_t sectors) {
  return sectors | (sectors & 0b0101) << 1 | (sectors & 0b1010) >> 1;
}

constexpr unsigned pairsSkipped(uint8_t sectors) {
  return (sectorsPerLine - countSectors(withPairs(sectors))) / 2;
}

enum class Touch : uint8_t {
  Lines,
  SectorsRead,
  SectorsWritten,
  /// The pairs of sectors in those lines that are neither read nor written.
  PairsSkipped,
  /// Loads that a warp waits for; in `BlockLocality::reuses`, groups of them.
  Waits,
  Count
};
using Touches = Amounts<Touch>;

/// Touches by the distance from the one before, in a bucket for each power of two.
struct Histogram {
  static constexpr unsigned size = 26;

  static unsigned bucketOf(uint64_t distance) {
    return std::min<unsigned>(std::bit_width(distance / 2), size - 1);
  }
  /// The typical one in that bucket.
  static double distanceOf(unsigned bucket) { return bucket == 0 ? 1 : 1.4 * (1U << bucket); }

  Touches &at(double distance) {
    return buckets[bucketOf(static_cast<uint64_t>(std::min(distance, 0x1p60)))];
  }
  Touches sum() const {
    Touches all;
    for (const Touches &bucket : buckets)
      all += bucket;
    return all;
  }

  std::array<Touches, size> buckets{};
};

/// What each block does by itself, summed. Its warps are taken to advance side by side.
struct BlockLocality {
  /// Of what is new to the block.
  Touches firsts;
  /// By the lines that the block has accessed in between, repeats included.
  Histogram reuses;
  /// Of what goes to the L2 though the block has touched it: stores, atomics and volatile loads.
  Touches pastL1;
  /// The groups in which the loads of `firsts` are waited for.
  double firstGroups = 0;

  BlockLocality &operator+=(const BlockLocality &other);
  BlockLocality &operator*=(double factor);
};

/// Lines that several blocks use alike.
struct SharedLines {
  /// Of all the blocks together.
  Touches touches;
  /// Of what is distinct among those, in pairs of sectors. Its waits are of all blocks, but one for each
  /// pair.
  Touches distinct;
  /// In the order of the grid, from the first block that uses one of the lines to the last.
  double span = 1;
  /// Whether an earlier launch has left them in the L2, as a probability.
  double leftInL2 = 0;
  bool bypassL1 = false;
  /// Whether the blocks come to them at the same point of their runs.
  bool inStep = true;
  /// How many such groups of blocks, spread over the grid, have the same lines.
  double groups = 1;
};

/// How a grid lies on a GPU.
struct Placement {
  double multiprocessors;
  /// Those that run at once, and all.
  double wave, blocks;
};

/// What becomes of the blocks' first touches.
struct GridLocality {
  /// Those that no cache can serve. Its waits include those of blocks that ask while the line is on its way.
  Touches compulsory;
  /// Those that follow another block's, by the blocks in between.
  Histogram reuses;
  /// The part of `reuses` that follows a block on the same multiprocessor.
  Histogram reusesNearby;

  void add(const SharedLines &lines, const Placement &placement);
};

struct Locality {
  BlockLocality withinBlocks;
  GridLocality acrossBlocks;
};

} // namespace hone::model
