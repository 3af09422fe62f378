#pragma once

#include "model/access_pattern.h"
#include "model/block_cost.h"

#include <memory_resource>
#include <unordered_map>
#include <vector>

namespace hone::emulator {

/// What one block has done with a line.
struct LineUse {
  /// In the block's accesses.
  uint64_t firstTouch = 0, lastTouch = 0;
  float atomicTurns = 0;
  /// The loads that waited for it as their first new line, and those of them that began a pair of sectors.
  uint8_t waits = 0, waitsForPairs = 0;
  /// A bit for each sector.
  uint8_t read = 0, written = 0;
  uint8_t bytesWritten = 0;
  bool bypassesL1 = false;
};

/// A block's accesses to global and local memory. The emulator runs one warp after another, where a GPU runs
/// them side by side. So each warp's are kept until a barrier, and then followed in turn.
class BlockTrace {
public:
  static constexpr unsigned maxWarps = 32;
  /// Lines of local memory have this bit, and their warp's number below it.
  static constexpr uint64_t localLine = uint64_t{1} << 60;

  struct Entry {
    /// A wait ends a region.
    enum class Kind : uint8_t { Load, Store, Atomic, Wait };

    uint64_t line = 0;
    /// An atomic's turns; for a wait, the cycles since its region began.
    float amount = 0;
    /// For a wait, its region's stages.
    uint16_t round = 0;
    uint8_t bytes = 0;
    Kind kind = Kind::Wait;
    uint8_t sectors = 0;
    bool bypassesL1 = false;
    bool startsRequest = false;
    model::Region::Needs needs{};
  };

  void start(model::BlockLocality &locality, std::span<model::Chain, maxWarps> chains);
  /// For the caller to fill in at once.
  Entry &add(unsigned warp) {
    if (pending_ == mostPending)
      replay();
    ++pending_;
    return warps_[warp].entries.emplace_back();
  }
  /// Brings the locality and the chains up to date.
  void replay();
  void finish();

  const auto &lines() const { return lines_; }

private:
  static constexpr size_t mostPending = 1 << 22;

  /// How far away the slowest of some loads is. The buckets of reuse distances come between the first two.
  enum Reach : uint8_t { Nowhere = 0, InL2 = model::Histogram::size + 1, NewToBlock };

  struct WarpTrace {
    std::vector<Entry> entries;
    /// By round, for the loads of the present region.
    std::vector<uint8_t> rounds;
    /// Of the loads that earlier regions have left in flight, and the cycles since then.
    uint8_t inFlight = Nowhere;
    float cyclesInFlight = 0;
    unsigned stagesPassed = 0;
    bool requestIsNew = false;
  };

  void touch(WarpTrace &warp, const Entry &entry);
  void await(WarpTrace &warp, model::Chain &chain, const Entry &entry);
  void countWait(model::Chain &chain, uint8_t reach);

  model::BlockLocality *locality_ = nullptr;
  model::Chain *chains_ = nullptr;
  std::array<WarpTrace, maxWarps> warps_;
  size_t pending_ = 0;
  uint64_t now_ = 0;
  /// Spares most accesses the search in `lines_`.
  std::array<std::pair<const uint64_t, LineUse> *, 256> recent_{};
  std::pmr::unsynchronized_pool_resource pool_;
  std::pmr::unordered_map<uint64_t, LineUse> lines_{&pool_};
};

} // namespace hone::emulator
