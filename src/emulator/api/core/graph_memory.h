#pragma once

#include "emulator/api/core/address_space.h"
#include "emulator/api/core/pool.h"

namespace hone::emulator {

/// The memory of an allocation node. Its address is fixed, but only valid between that node and a free.
class GraphAllocation : public std::enable_shared_from_this<GraphAllocation> {
public:
  /// Throws an ApiError if the parameters are wrong.
  static std::shared_ptr<GraphAllocation> create(const cudaMemAllocNodeParams &parameters);
  /// Null unless one starts there.
  static std::shared_ptr<GraphAllocation> at(const void *pointer);
  static MemoryUse &useOn(int device);

  GraphAllocation() = default;
  GraphAllocation(const GraphAllocation &) = delete;
  GraphAllocation &operator=(const GraphAllocation &) = delete;
  ~GraphAllocation();

  const cudaMemAllocNodeParams &parameters() const { return parameters_; }

  /// Whether its allocation has been submitted, and no free since.
  bool isOutstanding() const { return region().backing != nullptr; }
  Task allocationTask();
  Task releaseTask();

  /// Throws an ApiError unless `graph` may get a node that frees it.
  void noteFreeNodeIn(const Graph &graph);

private:
  Region &region() const { return *addressSpace().find(pages_.get()); }
  void setBacked(bool backed);

  cudaMemAllocNodeParams parameters_{};
  std::vector<cudaMemAccessDesc> descriptors_;
  DeviceSet access_;
  std::shared_ptr<std::byte> pages_;
  bool isFreedByOwnGraph_ = false, isFreedByAnotherGraph_ = false;
};

} // namespace hone::emulator
