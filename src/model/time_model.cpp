#include "model/time_model.h"

#include "support/arithmetic.h"

#include <algorithm>
#include <cmath>

namespace hone::model {
namespace {

constexpr unsigned warpSize = gpu::Architecture::warpSize, sectorsPerWord = 4;
constexpr double sectorBytes = 32, bankBytes = 4;
// The same in every multiprocessor from sm_75 to sm_90, and taken to be so in later ones.
constexpr unsigned schedulers = 4;
constexpr double specialLanes = 16, logicLanes = 64;
/// Refresh and turning the bus around take the rest.
constexpr double dramEfficiency = 0.9;
/// The devices' latencies are those of an idle GPU. On a busy one, a miss also waits in queues.
constexpr double queueing = 1.5;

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

/// Each spilled word is taken to be stored and loaded once. It reaches DRAM as far as the L2 cannot hold
/// those of all resident threads.
void addSpills(const gpu::Device &device, const Profile &profile, Workload &work) {
  const uint64_t words =
      profile.blocks * divideRoundingUp(profile.threads, warpSize) * (profile.spillBytes / 4);
  const double footprint =
      1.0 * profile.spillBytes * profile.threads * profile.residentBlocksOn(device) * device.multiprocessors;
  const auto toDram =
      static_cast<uint64_t>(static_cast<double>(words * sectorsPerWord) *
                            (1 - device.l2Bytes / std::max<double>(footprint, device.l2Bytes)));
  work.units.issued += 2 * static_cast<double>(words);
  work.accesses += 2 * words;
  work.wavefronts += 2 * words;
  work.l2SectorsWritten += words * sectorsPerWord;
  work.l2SectorsRead += toDram;
  work.dramSectorsRead += toDram;
  work.dramSectorsWritten += toDram;
}

} // namespace

Demands demandsOf(const gpu::Device &device, const Profile &profile) {
  Workload work = profile.work;
  addSpills(device, profile, work);
  work.allBlocks.misses *= queueing;
  const uint64_t blocks = profile.blocks;
  const unsigned residentBlocks = profile.residentBlocksOn(device);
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
  // A block that has a multiprocessor to itself waits for the scheduler with the most of its warps.
  if (const uint64_t warps = divideRoundingUp(profile.threads, warpSize);
      residentBlocks == 1 || blocks <= device.multiprocessors)
    for (double &demand : std::span(demands.of).first(Demands::L1))
      demand *= static_cast<double>(roundUp(warps, schedulers)) / static_cast<double>(warps);
  // The whole GPU starts about one block in a cycle.
  double &latency = demands.of[Demands::Latency];
  latency = std::max(latency, static_cast<double>(blocks) * nanosecondsPerCycle);
  return demands;
}

double Demands::issue() const { return *std::max_element(&of[Schedulers], &of[L1]); }

double predictNanoseconds(const Demands &demands) {
  const auto &of = demands.of;
  double squares = 0;
  for (const double demand :
       {demands.issue(), of[Demands::L1], of[Demands::L2], of[Demands::Dram], of[Demands::Latency]})
    squares += demand * demand;
  return launchNanoseconds + std::sqrt(squares);
}

PaperMetrics paperMetrics(const gpu::Device &device, const Profile &profile) {
  const auto warpsPerBlock = static_cast<unsigned>(divideRoundingUp(profile.threads, warpSize));
  const double blocks = static_cast<double>(profile.blocks), warps = blocks * warpsPerBlock;
  return paperMetrics({.instructions = profile.work.units.issued / warps,
                       .regions = static_cast<double>(profile.work.waits) / warps + 1,
                       .threads = blocks * profile.threads,
                       .warpsPerBlock = warpsPerBlock,
                       .residentBlocks = profile.residentBlocksOn(device)});
}

} // namespace hone::model
