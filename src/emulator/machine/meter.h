#pragma once

#include "model/block_cost.h"
#include "report/report.h"

#include <array>
#include <unordered_map>
#include <utility>

namespace hone::emulator {

/// Whether kernels are decoded with what the meter needs, as they are until `forgoCounts` is called.
bool countsAreWanted();
void forgoCounts();

/// A set of the 32-byte sectors of global memory.
class SectorSet {
public:
  /// Whether it was new.
  bool insert(uint64_t sector);
  void merge(const SectorSet &other);
  void clear() { *this = {}; }
  uint64_t size() const;
  /// Of those in a buffer that has its runs of 64 sectors to itself.
  uint64_t countIn(std::span<const std::byte> buffer) const;

private:
  /// A bit for each of 64 neighbours.
  std::unordered_map<uint64_t, uint64_t> words_;
};

/// What has been counted of a launch, or of a worker's part of it.
struct Measurements {
  report::Counters counters;
  /// Without its DRAM sectors.
  model::Workload work;
  SectorSet read, written;

  void merge(const Measurements &other);
  /// Each sector comes from DRAM once and goes back once.
  model::Workload totalWork() const;
  /// With the traffic of `totalWork`.
  report::Counters totalCounters() const;
};

/// Counts what one thread block does. Caches are taken to keep all that they have seen, the L1 for the life
/// of a block, so no figure depends on the order in which blocks run.
class Meter {
public:
  enum class Access : uint8_t { Load, Store, Atomic };

  /// The addresses of one instruction: `bytes` from each start. They may repeat, and are reordered.
  struct Ranges {
    std::span<uint64_t> starts;
    unsigned bytes;
  };

  void start(Measurements &totals);
  void finish();

  /// Call after the accesses in the basic block.
  void countBasicBlock(unsigned warp, const model::BlockCost &cost) {
    totals_->counters.warpInstructions += cost.instructions;
    totals_->work.units += cost.units;
    clocks_[warp].cycles += cost.cycles;
    if (cost.loadRounds > 0) {
      totals_->work.waits += cost.loadRounds;
      clocks_[warp].misses += std::min(cost.loadRounds, std::exchange(missingLoads_[warp], 0));
    }
  }
  /// For machine code that only some values make a warp run.
  void countSubroutine(unsigned warp, double instructions) {
    countBasicBlock(warp, {.units = {.issued = instructions}, .cycles = 2 * instructions});
  }
  void countDivergence() { ++totals_->counters.divergentBranches; }
  void countIndirectCall() { ++totals_->counters.indirectCalls; }
  /// The warps, a bit for each, go on together.
  void countBarrier(uint32_t warps);

  void countGlobal(unsigned warp, Access access, Ranges ranges);
  void countShared(Access access, Ranges ranges);
  /// With the lanes' words interleaved, as a GPU lays them out.
  void countLocal(Access access, Ranges ranges, unsigned wordsPerLane);
  void countConstant(Ranges ranges, unsigned width);

private:
  static constexpr unsigned maxWarps = 32;

  Measurements *totals_ = nullptr;
  SectorSet cached_;
  std::array<model::Delay, maxWarps> clocks_;
  /// Loads that missed the L1 and have not been waited for.
  std::array<unsigned, maxWarps> missingLoads_{};
};

} // namespace hone::emulator
