#include "model/time_model.h"

#include "support/arithmetic.h"

#include <algorithm>

namespace hone::model {
namespace {

constexpr double warpSize = 32, sectorBytes = 32, bankBytes = 4;
// The same in every multiprocessor from sm_75 to sm_90, and taken to be so in later ones.
constexpr double schedulers = 4, specialLanes = 16, logicLanes = 64;
/// Refresh and turning the bus around take the rest.
constexpr double dramEfficiency = 0.9;

double dramNanoseconds(const gpu::Device &device, const Workload &work) {
  const double transfersPerNanosecond = 2 * (device.memoryClockKilohertz / 1e6);
  const double bytesPerNanosecond = transfersPerNanosecond * device.memoryBusBits / 8 * dramEfficiency;
  return static_cast<double>(work.dramSectorsRead + work.dramSectorsWritten) * sectorBytes /
         bytesPerNanosecond;
}

double cyclesPerMiss(const gpu::Device &device, const Workload &work) {
  const double fromDram =
      static_cast<double>(work.dramSectorsRead) /
      static_cast<double>(std::max({work.l2SectorsRead, work.dramSectorsRead, uint64_t{1}}));
  return fromDram * device.caches.dramLatency + (1 - fromDram) * device.caches.l2Latency;
}

} // namespace

Demands demandsOf(const gpu::Device &device, const Workload &work, uint64_t blocks, unsigned residentBlocks) {
  const gpu::Throughput &perCycle = device.architecture.throughput;
  const UnitLoad &units = work.units;
  const double nanosecondsPerCycle = 1e6 / device.clockKilohertz;
  const auto blocksOfBusiest = static_cast<double>(divideRoundingUp(blocks, device.multiprocessors));
  const double shareOfBusiest = blocksOfBusiest / static_cast<double>(blocks);
  const auto onLanes = [&](double instructions, double lanes) {
    return instructions * warpSize / lanes * shareOfBusiest * nanosecondsPerCycle;
  };
  const double miss = cyclesPerMiss(device, work);
  const double overlap = std::clamp<double>(residentBlocks, 1, blocksOfBusiest);

  Demands demands;
  demands.of[Demands::Schedulers] = onLanes(units.issued, schedulers * warpSize);
  demands.of[Demands::SinglePrecision] = onLanes(units.singlePrecision, perCycle.singleLanes);
  demands.of[Demands::DoublePrecision] =
      onLanes(units.doublePrecision * perCycle.singleToDoubleRatio, perCycle.singleLanes);
  demands.of[Demands::Special] = onLanes(units.special, specialLanes);
  demands.of[Demands::Logic] = onLanes(units.logic, logicLanes);
  demands.of[Demands::L1] =
      std::max(onLanes(static_cast<double>(work.wavefronts) + units.shuffles, perCycle.l1Bytes / bankBytes),
               onLanes(static_cast<double>(work.accesses), perCycle.loadStoreLanes));
  demands.of[Demands::L2] = static_cast<double>(work.l2SectorsRead + work.l2SectorsWritten) * sectorBytes /
                            device.caches.l2BytesPerCycle * nanosecondsPerCycle;
  demands.of[Demands::Dram] = dramNanoseconds(device, work);
  demands.of[Demands::Latency] =
      std::max(work.allBlocks.inCycles(miss) * shareOfBusiest / overlap, work.longestBlock.inCycles(miss)) *
      nanosecondsPerCycle;
  return demands;
}

double TimeBounds::modelled() const { return launchNanoseconds + std::max({issue, memory, latency}); }

double Demands::issue() const { return *std::max_element(&of[Schedulers], &of[L1]); }

TimeBounds boundTime(const gpu::Device &device, const Workload &work, uint64_t blocks,
                     unsigned residentBlocks) {
  const Demands demands = demandsOf(device, work, blocks, residentBlocks);
  const auto &of = demands.of;
  return {.issue = demands.issue(),
          .memory = *std::max_element(&of[Demands::L1], &of[Demands::Latency]),
          .latency = of[Demands::Latency]};
}

} // namespace hone::model
