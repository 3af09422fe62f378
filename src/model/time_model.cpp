#include "model/time_model.h"

#include "support/arithmetic.h"

#include <algorithm>

namespace hone {
namespace {

constexpr double launchNanoseconds = 2000;
constexpr double warpSize = 32, sectorBytes = 32, wavefrontBytes = 128;
// The same in every multiprocessor from sm_75 to sm_90.
constexpr double schedulers = 4, specialLanes = 16, logicLanes = 64;
/// Refresh and turning the bus around take the rest.
constexpr double dramEfficiency = 0.9;

/// For one multiprocessor doing it all.
double issueCycles(const DeviceLimits &device, const UnitLoad &units) {
  const double doubleLanes = static_cast<double>(device.speeds.singleLanes) / device.singleToDoubleRatio;
  return std::max({units.issued / schedulers, units.singlePrecision * warpSize / device.speeds.singleLanes,
                   units.doublePrecision * warpSize / doubleLanes, units.special * warpSize / specialLanes,
                   units.logic * warpSize / logicLanes});
}

double dramNanoseconds(const DeviceLimits &device, const Workload &work) {
  const double transfersPerNanosecond = 2 * (device.memoryClockKilohertz / 1e6);
  const double bytesPerNanosecond = transfersPerNanosecond * device.memoryBusBits / 8 * dramEfficiency;
  return static_cast<double>(work.dramSectorsRead + work.dramSectorsWritten) * sectorBytes /
         bytesPerNanosecond;
}

double cyclesPerMiss(const DeviceLimits &device, const Workload &work) {
  const double fromDram =
      static_cast<double>(work.dramSectorsRead) /
      static_cast<double>(std::max({work.l2SectorsRead, work.dramSectorsRead, uint64_t{1}}));
  return fromDram * device.speeds.dramLatency + (1 - fromDram) * device.speeds.l2Latency;
}

} // namespace

double TimeBounds::modelled() const { return launchNanoseconds + std::max({issue, memory, latency}); }

TimeBounds boundTime(const DeviceLimits &device, const Workload &work, uint64_t blocks,
                     unsigned residentBlocks) {
  const double nanosecondsPerCycle = 1e6 / device.clockKilohertz;
  const auto blocksOfBusiest = static_cast<double>(divideRoundingUp(blocks, device.multiprocessors));
  const double shareOfBusiest = blocksOfBusiest / static_cast<double>(blocks);

  const double l1Cycles = (static_cast<double>(work.wavefronts) + work.units.shuffles) * wavefrontBytes /
                          device.speeds.l1BytesPerCycle * shareOfBusiest;
  const double l2Cycles = static_cast<double>(work.l2SectorsRead + work.l2SectorsWritten) * sectorBytes /
                          device.speeds.l2BytesPerCycle;

  const double miss = cyclesPerMiss(device, work);
  const double overlap = std::clamp<double>(residentBlocks, 1, blocksOfBusiest);
  const double latencyCycles =
      std::max(work.allBlocks.inCycles(miss) * shareOfBusiest / overlap, work.longestBlock.inCycles(miss));

  return {.issue = issueCycles(device, work.units) * shareOfBusiest * nanosecondsPerCycle,
          .memory =
              std::max(std::max(l1Cycles, l2Cycles) * nanosecondsPerCycle, dramNanoseconds(device, work)),
          .latency = latencyCycles * nanosecondsPerCycle};
}

} // namespace hone
