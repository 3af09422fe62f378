#pragma once

#include "gpu/architectures.h"

#include <cstdint>
#include <string_view>

namespace hone::gpu {

/// How fast a device serves what its L1 misses. These are round estimates.
struct CacheSpeeds {
  /// The bandwidth of the whole L2.
  unsigned l2BytesPerCycle;
  /// The cycles that a hit in the L2 takes longer than one in the L1.
  unsigned l2Latency;
  /// What a miss in the L2 adds.
  unsigned dramNanoseconds;
};

/// One GPU: some multiprocessors of an architecture, with their clocks and memory.
struct Device {
  /// The product whose figures these are.
  std::string_view product;
  Architecture architecture;
  unsigned multiprocessors;
  unsigned clockKilohertz;
  /// The clock to which Nsight Compute holds it.
  unsigned baseClockKilohertz;
  unsigned l2Bytes;
  uint64_t memoryBytes;
  unsigned memoryClockKilohertz;
  unsigned memoryBusBits;
  CacheSpeeds caches;

  /// 90 for sm_90.
  unsigned capability() const { return architecture.capability; }
  /// The peak. There are two transfers in a cycle.
  double dramBytesPerNanosecond() const { return 2 * (memoryClockKilohertz / 1e6) * memoryBusBits / 8; }
};

/// The products that Hone can emulate and model. The name of an architecture means its first product.
std::span<const Device> products();

/// The product that "sm_86" means, or a name such as "RTX 3090" or "NVIDIA A100-SXM4-40GB". Null if none.
const Device *findProduct(std::string_view name);

/// Like findProduct, but throws for an unknown name, with those that are known.
const Device &productNamed(std::string_view name);

/// The product that is emulated and modelled where nothing names another.
const Device &defaultProduct();

/// The product that HONE_EMULATOR_ARCH names, or null if that is not set. Throws for an unknown name.
const Device *productInEnvironment();

/// The product that the emulator stands in for.
const Device &emulatedProduct();

/// The model of a real GPU. Its memory system is that of the product nearest in architecture and then in
/// size, scaled to its multiprocessors. Throws for an unknown architecture.
Device modelOfDevice(unsigned capability, unsigned multiprocessors);

} // namespace hone::gpu
