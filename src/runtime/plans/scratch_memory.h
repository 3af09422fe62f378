#pragma once

#include "runtime/cuda/stream_memory.h"

#include <optional>

namespace hone::runtime {

/// A plan's own device memory, and its two counters. All its launches must be in one stream.
class ScratchMemory {
public:
  /// What each part of it is aligned to. The counters are one part.
  static constexpr uint64_t alignment = 128;

  struct Addresses {
    uint64_t start, counter, nextCounter;
    /// To be increased if the launch is made.
    uint64_t *launches;
  };

  ScratchMemory(const DriverApi &driver, StreamMemory &memory) : driver_(driver), memory_(memory) {}

  /// Allocates it for the first launch, and for a larger one. Nothing if there is no room.
  std::optional<Addresses> addressesFor(uint64_t bytes, CUstream stream);
  void release(CUstream stream);

private:
  const DriverApi &driver_;
  StreamMemory &memory_;
  CUdeviceptr start_ = 0;
  uint64_t bytes_ = 0;
  /// The least for which there was no room.
  uint64_t refused_ = UINT64_MAX;
  /// Each launch uses the counter that the one before has left at zero.
  uint64_t launches_ = 0;
};

} // namespace hone::runtime
