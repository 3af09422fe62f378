#pragma once

#include <span>

namespace hone::gpu {

/// What one multiprocessor holds at once.
struct Capacity {
  unsigned threads;
  unsigned blocks;
  unsigned sharedBytes;
  /// The L1 cache and shared memory together.
  unsigned cacheBytes;
  /// The shared memory that the system takes from each block.
  unsigned sharedReservedPerBlock = 1024;
  unsigned sharedGranularity = 128;

  /// The most shared memory that a block can opt in to.
  unsigned sharedPerBlockOptIn() const { return sharedBytes - sharedReservedPerBlock; }
};

/// What one multiprocessor does in a cycle.
struct Throughput {
  unsigned singleLanes;
  unsigned singleToDoubleRatio;
  unsigned loadStoreLanes;
  unsigned l1Bytes;
  /// Of dense matrices of halves.
  unsigned tensorMultiplyAdds;
  /// Whether integers are multiplied in the lanes for single precision.
  bool multipliesOnSingleLanes = true;

  static constexpr unsigned integerLanes = 64, specialLanes = 16;
};

/// What only some architectures can do.
struct Features {
  bool persistingL2 = false;
  bool clusters = false;
  bool tensorMaps = false;
  bool memorySyncDomains = false;
  /// There is a target such as sm_90a, whose code runs on this architecture alone.
  bool specificTarget = false;
  /// There is a target such as sm_100f, whose code runs within the major version.
  bool familyTarget = false;
};

/// What all GPUs of one compute capability have in common.
struct Architecture {
  /// 90 for sm_90.
  unsigned capability;
  Capacity capacity;
  Throughput throughput;
  Features features{};

  static constexpr unsigned warpSize = 32;
  static constexpr unsigned threadsPerBlock = 1024;
  static constexpr unsigned blockExtent[] = {1024, 1024, 64};
  static constexpr unsigned gridExtent[] = {0x7fffffff, 65535, 65535};
  static constexpr unsigned registersPerMultiprocessor = 65536;
  /// The shared memory that a block can have without opting in to more.
  static constexpr unsigned sharedPerBlock = 48 * 1024;
  static constexpr unsigned constantBytes = 64 * 1024;
  /// The machine instructions that a multiprocessor's largest cache for them holds.
  static constexpr unsigned cachedInstructions = 8192;
};

/// Every architecture that CUDA 13 compiles for, in rising order.
std::span<const Architecture> architectures();

/// The architecture of a compute capability, or null.
const Architecture *findArchitecture(unsigned capability);

/// The architecture of a compute capability. Throws if the table lacks it.
const Architecture &architectureOf(unsigned capability);

} // namespace hone::gpu
