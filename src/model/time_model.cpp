#include "model/time_model.h"

#include "model/access_pattern.h"
#include "model/spills.h"
#include "support/arithmetic.h"

#include <cmath>

namespace hone::model {
namespace {

constexpr unsigned warpSize = gpu::Architecture::warpSize, schedulers = 4;

// In nanoseconds.
constexpr double launchInStream = 1400;
constexpr double launchInGraph = 600;
/// What the first load of a launch takes longer when no address is translated yet.
constexpr double coldTranslation = 200;
/// For each call of `malloc` or `free`; the heap serves one at a time.
constexpr double heapCall = 130;

// In cycles.
/// The part of starting and ending a launch that is spent on the chip.
constexpr double launchCycles = 1400;
/// From the end of one block to the first instruction of the next, and what each of its warps adds.
constexpr double blockTurnover = 220;
constexpr double warpTurnover = 4.5;
/// Between the starts of two blocks, anywhere on the GPU.
constexpr double blockInterval = 0.98;
/// A multiprocessor serves one miss of constant memory at a time.
constexpr double constantMiss = 75;
/// For a turn of atomics at one address.
constexpr double atomicTurn = 1.18;
/// On the link between a multiprocessor and the L2: for a sector that is read, for one that is written, and
/// for each line of a store.
constexpr double linkRead = 1.35;
constexpr double linkWrite = 0.85;
constexpr double linkStore = 1.7;

// In the time of a sector that the L2 reads: each line of a store, 32 bytes of it, and a sector of an atomic.
constexpr double l2Store = 2.3;
constexpr double l2Write = 0.65;
constexpr double l2Atomic = 2.8;

/// Conflicts in the register file and instruction misses take the rest.
constexpr double issueEfficiency = 0.92;
/// Refresh and turning the bus around take the rest.
constexpr double dramEfficiency = 0.95;
/// Scattered traffic opens a row for little data. Each pair that it skips in a line takes the time of so many
/// sectors.
constexpr double dramGap = 4;
/// The part of the L2 that may hold lines which have not been written back.
constexpr double dirtyPart = 0.55;
/// The instructions that a miss brings, with those that are fetched ahead.
constexpr double instructionsPerMiss = 192;

/// The exponents of the norms in which demands add up: those of the arithmetic pipes, those of all that has a
/// rate, and that with latency. At 1 nothing would overlap, and at infinity all would.
constexpr double pipeOverlap = 4;
constexpr double rateOverlap = 3.5;
constexpr double latencyOverlap = 3;

double norm(std::initializer_list<double> parts, double exponent) {
  double sum = 0;
  for (const double part : parts)
    sum += std::pow(part, exponent);
  return std::pow(sum, 1 / exponent);
}

double arithmeticOf(const Demands &demands) {
  using enum Limiter;
  // Single precision may be as wide as the schedulers, and then adds nothing to their time.
  return norm({std::max(demands[Issue], demands[SinglePrecision]), demands[IntegerMultiply],
               demands[DoublePrecision], demands[Special], demands[Logic], demands[Tensor],
               demands[InstructionFetch]},
              pipeOverlap);
}

class TimeModel {
public:
  TimeModel(const gpu::Device &device, const Profile &profile)
      : device_(device), profile_(profile), work_(profile.work),
        cycle_(1e6 /
               (profile.start == Start::InProfiler ? device.baseClockKilohertz : device.clockKilohertz)),
        warps_(divideRoundingUp(profile.threads, warpSize)), blocks_(profile.blocks) {
    workingBlocks_ = std::clamp(work_.workingBlocks(), 1.0, blocks_);
    blocksOfBusiest_ = std::ceil(workingBlocks_ / device.multiprocessors - 1e-6);
    together_ = std::clamp<double>(profile.residentBlocksOn(device), 1, blocksOfBusiest_);
    const Caches caches{l1Bytes(), 1.0 * device.l2Bytes, together_,
                        std::min(together_ * device.multiprocessors, workingBlocks_)};
    traffic_ = trafficOf(work_.locality, blocks_, caches);
    addSpills(profile, caches, work_, traffic_);
  }

  Demands demands() && {
    addPipes();
    addMemory();
    addLatency();
    demands_[Limiter::HostLink] = work_.events[Event::HostSectors] * sectorBytes / hostBytesPerNanosecond;
    demands_[Limiter::Heap] = work_.events[Event::HeapCalls] * heapCall;
    demands_[Limiter::BlockStarts] = blocks_ * blockInterval * cycle_;
    demands_[Limiter::Launch] = (profile_.start == Start::InGraph ? launchInGraph : launchInStream) +
                                launchCycles * cycle_ +
                                work_.instructionsReached / instructionsPerMiss * fetchLatency();
    if (profile_.start == Start::InProfiler && work_.locality.withinBlocks.firstGroups > 0)
      demands_[Limiter::Launch] += coldTranslation;
    return demands_;
  }

private:
  double l1Bytes() const {
    const gpu::Capacity &capacity = device_.architecture.capacity;
    const double shared = profile_.residentBlocksOn(device_) *
                          static_cast<double>(profile_.sharedBytes + capacity.sharedReservedPerBlock);
    return capacity.cacheBytes - std::min<double>(shared, capacity.sharedBytes);
  }

  double shareOfBusiest() const { return blocksOfBusiest_ / workingBlocks_; }

  /// In nanoseconds, for a pipe that takes so many cycles for each.
  double onBusiest(Pipe pipe, double cycles) const {
    return std::max(work_.allBlocks.load[pipe] * shareOfBusiest(), work_.longestBlock.load[pipe]) * cycles *
           cycle_;
  }

  void addPipes() {
    const gpu::Throughput &perCycle = device_.architecture.throughput;
    // Each scheduler has its own pipes, and the one with the most warps decides.
    const double warps = warps_ * together_;
    const double imbalance = together_ == 1 || together_ == blocksOfBusiest_
                                 ? std::ceil(warps / schedulers) * schedulers / warps
                                 : 1;
    const auto onLanes = [&](Pipe pipe, double lanes) {
      return onBusiest(pipe, warpSize / lanes * imbalance);
    };
    demands_[Limiter::Issue] = onLanes(Pipe::Issue, schedulers * warpSize * issueEfficiency);
    demands_[Limiter::SinglePrecision] =
        onLanes(Pipe::SinglePrecision, perCycle.singleLanes) +
        (perCycle.multipliesOnSingleLanes ? onLanes(Pipe::IntegerMultiply, perCycle.singleLanes) : 0);
    demands_[Limiter::IntegerMultiply] = onLanes(Pipe::IntegerMultiply, gpu::Throughput::integerLanes);
    demands_[Limiter::DoublePrecision] =
        onLanes(Pipe::DoublePrecision, 1.0 * perCycle.singleLanes / perCycle.singleToDoubleRatio);
    demands_[Limiter::Special] = onLanes(Pipe::Special, gpu::Throughput::specialLanes);
    demands_[Limiter::Logic] = onLanes(Pipe::Logic, gpu::Throughput::integerLanes);
    demands_[Limiter::Tensor] = onBusiest(Pipe::Tensor, imbalance / perCycle.tensorMultiplyAdds);
    demands_[Limiter::L1] = std::max(onBusiest(Pipe::L1, 1.0 * lineBytes / perCycle.l1Bytes),
                                     onBusiest(Pipe::LoadStore, 1.0 * warpSize / perCycle.loadStoreLanes));
    // A block's warps go through the code together, and share each miss.
    demands_[Limiter::ConstantCache] =
        work_.events[Event::ConstantMisses] / warps_ * shareOfBusiest() * constantMiss * cycle_;
    demands_[Limiter::InstructionFetch] = work_.events[Event::UncachedInstructions] / warps_ *
                                          shareOfBusiest() * device_.caches.l2Latency / instructionsPerMiss *
                                          cycle_;
  }

  void addMemory() {
    const double read = traffic_.l2[Touch::SectorsRead], stores = work_.events[Event::StoredLines];
    const double atomic = work_.events[Event::AtomicSectors];
    const double l2Sector = 1.0 * sectorBytes / device_.caches.l2BytesPerCycle * cycle_;
    const double inSlices = std::max(read - atomic, 0.0) + stores * l2Store +
                            work_.events[Event::StoredBytes] / sectorBytes * l2Write;
    const double onLink =
        std::max(read * linkRead, traffic_.l2[Touch::SectorsWritten] * linkWrite + stores * linkStore);
    demands_[Limiter::L2] = std::max(inSlices * l2Sector, onLink * shareOfBusiest() * cycle_);
    demands_[Limiter::Atomics] =
        std::max(atomic * l2Atomic * l2Sector, work_.turnsAtHottestSpot * atomicTurn * cycle_);

    const Touches &dram = traffic_.dram;
    const double sectors = dram[Touch::SectorsRead] + dram[Touch::SectorsWritten];
    const double kept = profile_.start == Start::InProfiler
                            ? std::min(dram[Touch::SectorsWritten], dirtyPart * device_.l2Bytes / sectorBytes)
                            : 0;
    demands_[Limiter::Dram] = (sectors + dram[Touch::PairsSkipped] * dramGap) *
                              (1 - kept / std::max(sectors, 1.0)) * sectorBytes /
                              (device_.dramBytesPerNanosecond() * dramEfficiency);
  }

  double latencyOf(const Misses &misses) const {
    const gpu::CacheSpeeds &speeds = device_.caches;
    return std::max(misses.l1, misses.l2) * speeds.l2Latency * cycle_ + misses.l2 * speeds.dramNanoseconds;
  }

  double fetchLatency() const { return latencyOf({1, profile_.start == Start::InProfiler ? 1.0 : 0}); }

  double lengthOf(const Chain &chain) const {
    const double waits = chain[Step::FirstTouch] * latencyOf(traffic_.ofFirstTouch) +
                         chain[Step::Reuse] * latencyOf(traffic_.ofReuse) +
                         chain[Step::L2Trip] * latencyOf({1, 0});
    return chain[Step::Cycles] * cycle_ + std::max(waits - chain[Step::Overlap] * cycle_, 0.0);
  }

  /// Little's law: the blocks that are resident together hide each other's chains, and no more.
  void addLatency() {
    const double turnover = (blockTurnover + warpTurnover * warps_) * cycle_;
    const double waves = std::ceil(blocksOfBusiest_ / together_);
    const double allWaves =
        std::ceil(blocks_ / device_.multiprocessors / std::max(profile_.residentBlocksOn(device_), 1U));
    const double chains = std::max(waves * lengthOf(work_.allBlocks.chain) / workingBlocks_,
                                   lengthOf(work_.longestBlock.chain)) +
                          (allWaves - 1) * turnover;
    // A chain includes its warp's own issue, which the pipes have been charged for.
    const double own = demands_[Limiter::Issue] / std::ceil(warps_ * together_ / schedulers);
    demands_[Limiter::Latency] = std::pow(
        std::max(std::pow(chains, latencyOverlap) - std::pow(own, latencyOverlap), 0.0), 1 / latencyOverlap);
  }

  const gpu::Device &device_;
  const Profile &profile_;
  Workload work_;
  /// In nanoseconds.
  const double cycle_;
  /// Of a block.
  const double warps_;
  const double blocks_;
  double workingBlocks_, blocksOfBusiest_;
  /// The blocks that run at once on the busiest multiprocessor.
  double together_;
  Traffic traffic_;
  Demands demands_;
};

} // namespace

std::string_view nameOf(Limiter limiter) {
  constexpr std::string_view names[] = {"issue",
                                        "fp32",
                                        "integer_multiply",
                                        "fp64",
                                        "special_functions",
                                        "logic",
                                        "tensor_cores",
                                        "instruction_fetch",
                                        "constant_cache",
                                        "l1",
                                        "l2",
                                        "dram",
                                        "host_link",
                                        "atomics",
                                        "heap",
                                        "block_starts",
                                        "latency",
                                        "launch"};
  static_assert(std::size(names) == static_cast<size_t>(Limiter::Count));
  return names[static_cast<size_t>(limiter)];
}

Demands demandsOf(const gpu::Device &device, const Profile &profile) {
  return TimeModel(device, profile).demands();
}

double predictNanoseconds(const Demands &demands) {
  using enum Limiter;
  const double rates = norm({arithmeticOf(demands), demands[ConstantCache], demands[L1], demands[L2],
                             demands[Dram], demands[Atomics], demands[Heap], demands[HostLink]},
                            rateOverlap);
  return demands[Launch] + std::max(norm({rates, demands[Latency]}, latencyOverlap), demands[BlockStarts]);
}

Limiter limiterOf(const Demands &demands) {
  return static_cast<Limiter>(std::ranges::max_element(demands.values) - demands.values.begin());
}

PaperMetrics paperMetrics(const gpu::Device &device, const Profile &profile) {
  const auto warpsPerBlock = static_cast<unsigned>(divideRoundingUp(profile.threads, warpSize));
  const double blocks = static_cast<double>(profile.blocks), warps = blocks * warpsPerBlock;
  return paperMetrics({.instructions = profile.work.allBlocks.load[Pipe::Issue] / warps,
                       .regions = profile.work.events[Event::Stops] / warps + 1,
                       .threads = blocks * profile.threads,
                       .warpsPerBlock = warpsPerBlock,
                       .residentBlocks = profile.residentBlocksOn(device)});
}

} // namespace hone::model
