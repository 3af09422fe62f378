#pragma once

#include "runtime/variants/variant_supply.h"

namespace hone::runtime {

/// The device memory in which the first part of a split kernel lists threads for the second. It serves one
/// stream, whose launches cannot overlap.
class ThreadListMemory {
public:
  /// Asks for room for all threads of a launch like this one, unless it has asked already.
  void request(const Services &services, const HoneLaunch &launch, unsigned recordBytes);
  void release(const Services &services);
  bool isPending() const { return start_ && !*start_; }
  bool isAllocated() const { return start_ && start_->value_or(0) != 0; }

  /// Adds the list's parameters, if it can serve the launch.
  bool lendTo(const DriverApi &driver, const HoneLaunch &launch, Choice &choice);

private:
  /// The loader sets it at a safe point; to 0 if there is no room.
  std::shared_ptr<std::optional<CUdeviceptr>> start_;
  uint64_t threads_ = 0;
  unsigned long long stream_ = 0;
  /// Each launch uses the count that the one before has left at zero.
  uint64_t launches_ = 0;
};

} // namespace hone::runtime
