#pragma once

#include "emulator/meter/block_trace.h"

#include <functional>
#include <mutex>

namespace hone::emulator {

/// Lines are kept in pages of neighbours.
constexpr unsigned linesPerPage = 16;

/// What earlier launches have left in a device's L2.
class L2Contents {
public:
  /// Call before the pages of a launch that touches so many bytes.
  void startLaunch(double bytes, double capacity);
  /// Notes the lines, a bit for each. Gives those that were there, and the chance that they still are.
  std::pair<uint16_t, double> touch(uint64_t page, uint16_t lines);

private:
  struct Page {
    uint16_t lines = 0;
    double lastTouch = 0;
  };

  std::unordered_map<uint64_t, Page> pages_;
  /// In bytes of all launches: the middle of the last, its end, and when old pages were last dropped.
  double now_ = 0, end_ = 0, lastSweep_ = 0;
  double capacity_ = 0;
};

/// Which blocks of a launch have touched each line of global memory. It does not depend on their order.
class GridFootprint {
public:
  /// How the blocks that were counted stand for the grid.
  struct Sample {
    /// All blocks, over those counted.
    double factor = 1;
    /// They are counted in runs of consecutive ones, of at most this length.
    uint64_t run = UINT64_MAX;
  };
  struct Buffer {
    std::span<const std::byte> bytes;
    bool isOnHost = false;
  };
  /// The one that holds an address, or an empty one.
  using FindBuffer = std::function<Buffer(uint64_t)>;

  /// For any thread.
  void add(uint64_t block, const BlockTrace &trace);

  /// The most blocks that have made atomics on one line.
  uint64_t mostBlocksAtAtomic() const;

  /// Fills in what lies between blocks. `l2` is null if it starts empty.
  void summarize(model::Workload &work, const model::Placement &placement, const Sample &sample,
                 const FindBuffer &findBuffer, L2Contents *l2, double l2Bytes) const;

private:
  struct Line {
    uint32_t firstBlock = UINT32_MAX, lastBlock = 0, blocks = 0;
    uint32_t sectorsRead = 0, sectorsWritten = 0, waits = 0, waitsForPairs = 0;
    /// Of the blocks' first touches, in their own accesses.
    uint32_t earliest = UINT32_MAX, latest = 0;
    double atomicTurns = 0;
    uint8_t read = 0, written = 0, bytesWritten = 0;
    bool bypassesL1 = false;

    uint64_t span() const { return uint64_t{lastBlock} - firstBlock + 1; }
    model::SharedLines describe() const;
  };
  using Page = std::array<Line, linesPerPage>;

  struct Shard {
    std::mutex mutex;
    std::unordered_map<uint64_t, Page> pages;
  };

  void forEachPage(const auto &visit) const;

  std::array<Shard, 31> shards_;
};

} // namespace hone::emulator
