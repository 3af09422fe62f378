#include "emulator/machine/launch_measurements.h"

#include "support/arithmetic.h"

namespace hone::emulator {
namespace {

void weighCode(Measurements &measurements, const Kernel &kernel) {
  struct Piece {
    double runs, instructions;
  };
  std::vector<Piece> pieces;
  for (const auto &[address, routine] : kernel.routines)
    for (const BasicBlock &block : routine->blocks)
      if (const double runs = measurements.runs[block.number]; runs > 0)
        pieces.push_back({runs, block.cost.load[model::Pipe::Issue]});
  std::ranges::sort(pieces, std::greater(), &Piece::runs);
  model::Workload &work = measurements.work;
  for (const Piece &piece : pieces) {
    work.instructionsReached += piece.instructions;
    work.events[model::Event::UncachedInstructions] +=
        piece.runs *
        std::clamp(work.instructionsReached - gpu::Architecture::cachedInstructions, 0.0, piece.instructions);
  }
}

/// The first block that the emulator runs empties a queue that on a GPU all would share. So does its first
/// warp, unless barriers hold the warps together.
void shareQueuedWork(Measurements &measurements, const Launch &launch) {
  model::Workload &work = measurements.work;
  constexpr double mostWorking = 0.25;
  if (work.workingBlocks() > std::max(mostWorking * static_cast<double>(volumeOf(launch.grid)), 1.5))
    return;
  work.longestBlock = {};
  work.events[model::Event::SquaredLength] = 0;
  if (std::ranges::none_of(launch.kernel.entry->blocks, [](const BasicBlock &block) {
        return block.end.kind == Terminator::Kind::Barrier;
      }))
    work.allBlocks.chain *= 1.0 / static_cast<double>(divideRoundingUp(volumeOf(launch.block), warpSize));
}

} // namespace

void completeMeasurements(Measurements &measurements, const Launch &launch, const GridFootprint &footprint,
                          const GridFootprint::Sample &sample) {
  measurements.runs.resize(launch.kernel.basicBlocks);
  measurements.scale(sample.factor);
  weighCode(measurements, launch.kernel);
  if (launch.mayHaveWorkQueue() && footprint.mostBlocksAtAtomic() == volumeOf(launch.grid))
    shareQueuedWork(measurements, launch);

  const auto blocks = static_cast<double>(volumeOf(launch.grid));
  const auto findBuffer = [&](uint64_t address) {
    const Allocation *allocation = launch.memory.find(address);
    return allocation ? GridFootprint::Buffer{allocation->bytes(), allocation->isOnHost()}
                      : GridFootprint::Buffer();
  };
  footprint.summarize(
      measurements.work,
      {1.0 * launch.device.multiprocessors, static_cast<double>(launch.residentBlocks), blocks}, sample,
      findBuffer, launch.l2, launch.device.l2Bytes);

  const model::BlockLocality &locality = measurements.work.locality.withinBlocks;
  measurements.counters.l2SectorsRead =
      std::llround(locality.firsts[model::Touch::SectorsRead] + locality.pastL1[model::Touch::SectorsRead]);
  measurements.counters.l2SectorsWritten = std::llround(locality.pastL1[model::Touch::SectorsWritten]);
}

} // namespace hone::emulator
