#pragma once

#include <cstdint>

namespace hone::model {

/// Machine instructions of warps: all of them, and those for each unit that is narrower than the schedulers.
struct UnitLoad {
  double issued = 0;
  double singlePrecision = 0;
  double doublePrecision = 0;
  /// Reciprocals, roots, exponentials, conversions and bit counts.
  double special = 0;
  /// Comparisons, selections, shifts and bitwise operations.
  double logic = 0;
  double shuffles = 0;

  UnitLoad &operator+=(const UnitLoad &other) {
    issued += other.issued;
    singlePrecision += other.singlePrecision;
    doublePrecision += other.doublePrecision;
    special += other.special;
    logic += other.logic;
    shuffles += other.shuffles;
    return *this;
  }
};

/// How long code takes when it has a multiprocessor to itself.
struct Delay {
  /// With every load served by the L1 cache.
  double cycles = 0;
  /// Waits for loads that went further, one after another.
  double misses = 0;

  double inCycles(double cyclesPerMiss) const { return cycles + misses * cyclesPerMiss; }

  Delay &operator+=(const Delay &other) {
    cycles += other.cycles;
    misses += other.misses;
    return *this;
  }

  friend Delay longerOf(const Delay &a, const Delay &b) {
    constexpr double typicalMiss = 300;
    return a.inCycles(typicalMiss) < b.inCycles(typicalMiss) ? b : a;
  }
};

/// What a launch, or a part of one, asks of a GPU.
struct Workload {
  UnitLoad units;
  /// Passes through the L1 cache and shared memory: one for each line or round of bank conflicts.
  uint64_t wavefronts = 0;
  /// Instructions that go through them.
  uint64_t accesses = 0;
  /// The times that a warp stops at a barrier or for a group of loads from global memory.
  uint64_t waits = 0;
  uint64_t l2SectorsRead = 0;
  uint64_t l2SectorsWritten = 0;
  uint64_t dramSectorsRead = 0;
  uint64_t dramSectorsWritten = 0;
  Delay allBlocks;
  Delay longestBlock;

  Workload &operator+=(const Workload &other) {
    units += other.units;
    wavefronts += other.wavefronts;
    accesses += other.accesses;
    waits += other.waits;
    l2SectorsRead += other.l2SectorsRead;
    l2SectorsWritten += other.l2SectorsWritten;
    dramSectorsRead += other.dramSectorsRead;
    dramSectorsWritten += other.dramSectorsWritten;
    allBlocks += other.allBlocks;
    longestBlock = longerOf(longestBlock, other.longestBlock);
    return *this;
  }
};

} // namespace hone::model
