#pragma once

#include "runtime/cuda/driver_api.h"

#include <set>

namespace hone::runtime {

/// The runtime's own device memory. It comes and goes in a stream's order, which never waits for the device,
/// from a pool that the program does not see.
class StreamMemory {
public:
  explicit StreamMemory(const DriverApi &driver) : driver_(driver) {}

  /// 0 if there is none, or if it would take more than one in `parts` of the free memory, which the program
  /// may yet need.
  CUdeviceptr allocate(uint64_t bytes, uint64_t parts, CUstream stream);
  void release(CUdeviceptr start, CUstream stream);
  /// It may wait for the device.
  void freeAll();

private:
  const DriverApi &driver_;
  /// It goes with the process.
  CUmemoryPool pool_ = nullptr;
  std::set<CUdeviceptr> taken_;
};

} // namespace hone::runtime
