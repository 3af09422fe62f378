#pragma once

#include "emulator/machine/code.h"
#include "emulator/machine/device_memory.h"
#include "emulator/machine/texture.h"
#include "emulator/meter/meter.h"
#include "gpu/devices.h"

#include <atomic>

namespace hone::emulator {

constexpr uint64_t volumeOf(const ptx::Extent &extent) { return uint64_t{extent[0]} * extent[1] * extent[2]; }

constexpr ptx::Extent coordinatesOf(uint64_t index, const ptx::Extent &extent) {
  return {static_cast<unsigned>(index % extent[0]), static_cast<unsigned>(index / extent[0] % extent[1]),
          static_cast<unsigned>(index / extent[0] / extent[1])};
}

class DeviceRuntime;

inline uint64_t nextLaunchId() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

/// How a measured launch is cut short. Both are in PTX instructions of warps.
struct Sampling {
  /// Blocks are counted until they have run so many, and then stand for the rest.
  double counted;
  /// The rest run uncounted, so that the results are right, if the whole launch has at most so many.
  double finished = 0;
};

/// Everything a grid needs to run; it stays constant meanwhile.
struct Launch {
  const Kernel &kernel;
  const gpu::Device &device;
  const DeviceMemory &memory;
  /// Null unless the kernel uses it.
  DeviceHeap *heap;
  ptx::Extent grid;
  ptx::Extent block;
  uint32_t dynamicSharedBytes = 0;
  std::span<std::byte> parameters;
  /// How many blocks the device would hold at once, and so how many may wait for each other.
  uint64_t residentBlocks = 1;
  /// Where a cooperative launch keeps its grid barrier, else 0.
  uint64_t gridWorkspace = 0;
  /// Whether to fill the output's measurements.
  bool measured = false;
  /// In blocks. It divides the grid.
  ptx::Extent cluster{1, 1, 1};
  bool explicitCluster = false;
  const Textures *textures = nullptr;
  DeviceRuntime *runtime = nullptr;
  std::optional<Sampling> sampling;
  /// What earlier launches have left, which a measured one reads and changes. Null for an empty L2.
  L2Contents *l2 = nullptr;
  /// For %gridid.
  uint64_t id = nextLaunchId();

  /// Whether its blocks may take their work from a queue, so that a few of them are no sample.
  bool mayHaveWorkQueue() const {
    constexpr uint64_t mostWaves = 8;
    // The counter of a cooperative launch is that of its barrier.
    return kernel.drawsFromCounter && gridWorkspace == 0 && volumeOf(grid) > 1 &&
           volumeOf(grid) <= mostWaves * residentBlocks;
  }

  ptx::Extent gridInClusters() const {
    return {grid[0] / cluster[0], grid[1] / cluster[1], grid[2] / cluster[2]};
  }
};

/// What a launch, or a part of it, did besides changing memory.
struct LaunchOutput {
  Measurements measurements;
  /// Where its blocks note their lines. Null while they are not counted.
  GridFootprint *footprint = nullptr;
  /// The part of the grid that has run.
  double partRun = 1;
  /// What each block printed, by its index.
  std::map<uint64_t, std::string> printed;
};

/// Runs the grid on all cores. Throws the first Fault or Error of a block; `output` is filled even then.
void runGrid(const Launch &launch, LaunchOutput &output);

} // namespace hone::emulator
