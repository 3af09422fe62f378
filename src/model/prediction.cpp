#include "model/prediction.h"

#include "support/arithmetic.h"

#include <algorithm>
#include <cmath>

namespace hone::model {

namespace {

constexpr unsigned warpSize = 32, schedulers = 4, sectorsPerWord = 4;
/// The devices' latencies are those of an idle GPU. On a busy one, a miss also waits in queues.
constexpr double queueing = 1.5;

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
  const unsigned resident = profile.residentBlocksOn(device);
  Demands demands = demandsOf(device, work, profile.blocks, resident);
  // A block that has a multiprocessor to itself waits for the scheduler with the most of its warps.
  if (const uint64_t warps = divideRoundingUp(profile.threads, warpSize);
      resident == 1 || profile.blocks <= device.multiprocessors)
    for (double &demand : std::span(demands.of).first(Demands::L1))
      demand *= static_cast<double>(roundUp(warps, schedulers)) / static_cast<double>(warps);
  // The whole GPU starts about one block in a cycle.
  double &latency = demands.of[Demands::Latency];
  latency = std::max(latency, static_cast<double>(profile.blocks) * 1e6 / device.clockKilohertz);
  return demands;
}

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
