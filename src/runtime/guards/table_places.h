#pragma once

#include "runtime/cuda/device_kernel.h"
#include "runtime/guards/launch_view.h"

namespace hone::runtime {

/// Where the tables of one launch lie.
class TablePlaces {
public:
  TablePlaces(const DeviceKernel &generic, LaunchView &view) : generic_(generic), view_(view) {}

  /// The address that offsets count from.
  uint64_t origin(const protocol::TableSource &source) const;
  /// The variable or plain allocation that a byte of a table lies in; empty if there is none, or if the guard
  /// could fault on it where the kernel would not.
  AddressRange homeOf(const protocol::TableSource &source, uint64_t address);

  /// The bytes from the pointer at a place to the end of that allocation, or 0.
  uint64_t bytesLeft(const protocol::Place &place);
  /// Whether the device can read the bytes that a variant has folded, and the kernel cannot write them. It
  /// goes by the extents that the view was last asked about.
  bool areSafe(const protocol::TableBytes &folded);

private:
  bool isSafe(const protocol::TableSource &source, AddressRange bytes);

  const DeviceKernel &generic_;
  LaunchView &view_;
};

} // namespace hone::runtime
