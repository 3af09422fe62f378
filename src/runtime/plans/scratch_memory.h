#pragma once

#include "runtime/cuda/loader.h"

#include <optional>

namespace hone::runtime {

/// A plan's own device memory, and its two counters. It serves one stream, whose launches cannot overlap.
class ScratchMemory {
public:
  /// What each part of it is aligned to. The counters are one part.
  static constexpr uint64_t alignment = 128;

  struct Addresses {
    uint64_t start, counter, nextCounter;
    /// To be increased if the launch is made.
    uint64_t *launches;
  };

  ScratchMemory(const DriverApi &driver, Loader &loader) : driver_(driver), loader_(loader) {}

  /// Asks for the memory, unless it has asked already.
  void request(uint64_t bytes, CUstream stream);
  void release();
  bool isPending() const { return start_ && !*start_; }
  bool isAllocated() const { return start_ && start_->value_or(0) != 0; }

  /// Nothing if it cannot serve the launch.
  std::optional<Addresses> addressesFor(uint64_t bytes, CUstream stream);

private:
  const DriverApi &driver_;
  Loader &loader_;
  /// The loader sets it at a safe point; to 0 if there is no room.
  std::shared_ptr<std::optional<CUdeviceptr>> start_;
  uint64_t bytes_ = 0;
  unsigned long long stream_ = 0;
  /// Each launch uses the counter that the one before has left at zero.
  uint64_t launches_ = 0;
};

} // namespace hone::runtime
