#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace hone::gpu {

/// What the time model needs besides clocks. The cache figures are round estimates.
struct DeviceSpeeds {
  /// Of one multiprocessor.
  unsigned singleLanes;
  unsigned loadStoreLanes;
  unsigned l1BytesPerCycle;
  /// Of the whole device.
  unsigned l2BytesPerCycle;
  /// Cycles that a load takes longer than a hit in the L1.
  unsigned l2Latency;
  unsigned dramLatency;
};

/// What a GPU offers. The first members differ between architectures.
struct DeviceLimits {
  /// 90 for sm_90.
  unsigned arch;
  /// The product whose multiprocessor count, memory and clocks these are.
  std::string_view product;
  unsigned multiprocessors;
  unsigned threadsPerMultiprocessor;
  unsigned blocksPerMultiprocessor;
  unsigned sharedPerMultiprocessor;
  /// Shared memory that the system takes from each block.
  unsigned sharedReservedPerBlock;
  unsigned sharedGranularity;
  uint64_t memoryBytes;
  unsigned l2Bytes;
  unsigned clockKilohertz;
  unsigned memoryClockKilohertz;
  unsigned memoryBusBits;
  unsigned singleToDoubleRatio;
  DeviceSpeeds speeds;

  static constexpr unsigned threadsPerBlock = 1024;
  static constexpr unsigned blockExtent[] = {1024, 1024, 64};
  static constexpr unsigned gridExtent[] = {0x7fffffff, 65535, 65535};
  static constexpr unsigned registersPerMultiprocessor = 65536;
  /// Without opting in to more.
  static constexpr unsigned sharedPerBlock = 48 * 1024;
  static constexpr unsigned constantBytes = 64 * 1024;

  unsigned sharedPerBlockOptIn() const { return sharedPerMultiprocessor - sharedReservedPerBlock; }
};

std::span<const DeviceLimits> knownDevices();

/// The known device of an architecture. For another, one that holds no more warps than any later one does.
const DeviceLimits &nearestDevice(unsigned arch);

/// The largest block whose threads can each have `registers`. 0 registers stands for an unknown number.
unsigned maxThreadsForRegisters(unsigned registers);

/// How many such blocks one multiprocessor holds at once.
unsigned residentBlocks(const DeviceLimits &device, unsigned threads, unsigned registers,
                        uint64_t sharedBytes);

} // namespace hone::gpu
