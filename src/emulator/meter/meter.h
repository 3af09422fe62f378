#pragma once

#include "emulator/meter/grid_footprint.h"
#include "report/report.h"

namespace hone::emulator {

/// Whether kernels are decoded with what the meter needs, as they are until `forgoCounts` is called.
bool countsAreWanted();
void forgoCounts();

/// What has been counted of a launch, or of a worker's part of it.
struct Measurements {
  report::Counters counters;
  model::Workload work;
  /// How often warps have run each of the kernel's basic blocks.
  std::vector<double> runs;

  void merge(const Measurements &other);
  void scale(double factor);
};

/// Counts what one thread block does. No figure depends on the order in which blocks run.
class Meter {
public:
  enum class Access : uint8_t { Load, Store, Atomic };
  using Ranges = model::Ranges;

  void start(Measurements &totals, unsigned warps);
  void finish(GridFootprint &footprint, uint64_t block);

  /// Call before the accesses in the basic block, which has that number in its kernel.
  void countBasicBlock(unsigned warp, unsigned number, const model::BlockCost &cost) {
    totals_->counters.warpInstructions += cost.instructions;
    ++totals_->runs[number];
    load_ += cost.load;
    if (cost.region)
      enterRegion(warp, *cost.region);
  }
  /// For machine code that only some values make a warp run.
  void countSubroutine(unsigned warp, double instructions, double cycles) {
    load_[model::Pipe::Issue] += instructions;
    chains_[warp][model::Step::Cycles] += cycles;
  }
  void countDivergence() { ++totals_->counters.divergentBranches; }
  void countIndirectCall() { ++totals_->counters.indirectCalls; }
  void countHeapCalls(unsigned threads) { totals_->work.events[model::Event::HeapCalls] += threads; }
  /// The warps, a bit for each, go on together.
  void countBarrier(uint32_t warps);

  /// Describes the instruction whose accesses come next.
  void expect(const model::AccessCost &cost) { next_ = cost; }
  /// `width` is the bytes of each lane.
  void countGlobal(unsigned warp, Access access, Ranges ranges, unsigned width);
  void countShared(unsigned warp, Access access, Ranges ranges, unsigned width);
  /// With the lanes' words interleaved, as a GPU lays them out. The ranges are of each lane's first word.
  void countLocal(unsigned warp, Access access, Ranges ranges, unsigned wordsPerLane);
  void countConstant(unsigned warp, Ranges ranges, unsigned width);

private:
  static constexpr unsigned maxWarps = BlockTrace::maxWarps;

  struct Position {
    const model::Region *region = nullptr;
    /// Of that region, since its loads were last waited for.
    unsigned trips = 0;
    /// Whether the trace has had a load since the last wait.
    bool hasLoads = false;
    double cyclesAtWait = 0;
  };

  /// The updates of one address that lanes have had to retry.
  struct Contest {
    unsigned updates = 0;
    uint32_t warps = 0;
  };

  void enterRegion(unsigned warp, const model::Region &region);
  void leaveRegion(unsigned warp);
  void countPasses(unsigned warp, double passes, unsigned words);
  void trace(unsigned warp, Access access, const model::LineRequest &request, bool isFirst, float turns = 0);
  void join(uint32_t warps);

  Measurements *totals_ = nullptr;
  unsigned warps_ = 0;
  model::PipeLoad load_;
  std::array<model::Chain, maxWarps> chains_;
  std::array<Position, maxWarps> positions_;
  model::AccessCost next_;
  BlockTrace trace_;
  /// The 2 KiB of the cache of constant memory: 1 more than the number of each line.
  std::array<uint64_t, 32> constantLines_{};
  /// Since the last barrier, by shared address.
  std::unordered_map<uint64_t, Contest> contests_;
  double cyclesAtBarrier_ = 0;
};

} // namespace hone::emulator
