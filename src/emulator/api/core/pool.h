#pragma once

#include "emulator/api/core/device.h"
#include "emulator/api/core/handles.h"

#include <map>

namespace hone::emulator {

class SharedFile;

/// Bytes in use, and bytes that a GPU would hold back for them, each with its highest value since a reset.
struct MemoryUse {
  /// A GPU takes memory from the system in units of this size.
  static constexpr uint64_t granule = 2 << 20;

  void add(uint64_t bytes);
  void trimTo(uint64_t bytes);

  uint64_t used = 0, usedHigh = 0, reserved = 0, reservedHigh = 0;
};

/// A cudaMemPool_t points to one. It only keeps accounts: freed memory is never handed out again, so that a
/// kernel which still uses it faults.
class Pool {
public:
  /// Throws an ApiError for properties that the emulated device lacks.
  explicit Pool(const cudaMemPoolProps &properties);

  static Handles<Pool, cudaErrorInvalidValue> &all();
  static const std::shared_ptr<Pool> &defaultOf(int device);
  static std::shared_ptr<Pool> &currentOf(int device);

  int device() const { return properties.location.id; }
  bool isShareable() const { return properties.handleTypes != cudaMemHandleTypeNone; }
  void requireRoom(uint64_t bytes) const;
  void noteAllocation(uint64_t bytes) { use.add(bytes); }
  void noteRelease(uint64_t bytes);

  const cudaMemPoolProps properties;
  DeviceSet access;
  MemoryUse use;
  uint64_t releaseThreshold = 0;
  std::map<cudaMemPoolAttr, int> reusePolicies{{cudaMemPoolReuseFollowEventDependencies, 1},
                                               {cudaMemPoolReuseAllowOpportunistic, 1},
                                               {cudaMemPoolReuseAllowInternalDependencies, 1}};
  /// What stands for the pool between processes.
  std::shared_ptr<SharedFile> identity;
  bool isImported = false;
};

/// Throws an ApiError unless it names a device.
int deviceAt(const cudaMemLocation &location);

/// Applies the program's access descriptors to the devices that may use memory of `owner`, which cannot lose
/// access.
DeviceSet withAccess(DeviceSet devices, int owner, std::span<const cudaMemAccessDesc> descriptors);

} // namespace hone::emulator
