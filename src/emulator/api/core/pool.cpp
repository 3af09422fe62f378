#include "emulator/api/core/pool.h"

#include "support/arithmetic.h"

namespace hone::emulator {

void MemoryUse::add(uint64_t bytes) {
  used += bytes;
  reserved = std::max(reserved, roundUp(used, granule));
  usedHigh = std::max(usedHigh, used);
  reservedHigh = std::max(reservedHigh, reserved);
}

void MemoryUse::trimTo(uint64_t bytes) {
  reserved = roundUp(std::max(used, std::min(reserved, bytes)), granule);
}

Pool::Pool(const cudaMemPoolProps &properties) : properties(properties) {
  require(properties.allocType == cudaMemAllocationTypePinned ||
          properties.allocType == cudaMemAllocationTypeManaged);
  require(properties.location.type != cudaMemLocationTypeInvalid ||
          properties.allocType == cudaMemAllocationTypeManaged);
  require(properties.allocType == cudaMemAllocationTypePinned &&
              properties.location.type == cudaMemLocationTypeDevice &&
              (properties.handleTypes & ~cudaMemHandleTypePosixFileDescriptor) == 0,
          cudaErrorNotSupported);
  access.set(deviceAt(properties.location));
}

Handles<Pool, cudaErrorInvalidValue> &Pool::all() {
  static auto &pools = *new Handles<Pool, cudaErrorInvalidValue>;
  return pools;
}

const std::shared_ptr<Pool> &Pool::defaultOf(int device) {
  static auto &pools = *new std::array<std::shared_ptr<Pool>, maxDevices>;
  requireDevice(device);
  if (!pools[device])
    all().add(pools[device] =
                  std::make_shared<Pool>(cudaMemPoolProps{.allocType = cudaMemAllocationTypePinned,
                                                          .location = {cudaMemLocationTypeDevice, device}}));
  return pools[device];
}

std::shared_ptr<Pool> &Pool::currentOf(int device) {
  static auto &pools = *new std::array<std::shared_ptr<Pool>, maxDevices>;
  const std::shared_ptr<Pool> &fallback = defaultOf(device);
  if (!pools[device])
    pools[device] = fallback;
  return pools[device];
}

void Pool::requireRoom(uint64_t bytes) const {
  require(!isImported);
  require(properties.maxSize == 0 || bytes <= roundUp(properties.maxSize, MemoryUse::granule) - use.used,
          cudaErrorMemoryAllocation);
}

void Pool::noteRelease(uint64_t bytes) {
  use.used -= bytes;
  use.trimTo(releaseThreshold);
}

int deviceAt(const cudaMemLocation &location) {
  require(location.type == cudaMemLocationTypeDevice && location.id >= 0 && location.id < deviceCount());
  return location.id;
}

DeviceSet withAccess(DeviceSet devices, int owner, std::span<const cudaMemAccessDesc> descriptors) {
  require(descriptors.empty() || descriptors.data());
  for (const auto &[location, flags] : descriptors) {
    const int device = deviceAt(location);
    require(flags == cudaMemAccessFlagsProtReadWrite ||
            (flags == cudaMemAccessFlagsProtNone && device != owner));
    devices[device] = flags != cudaMemAccessFlagsProtNone;
  }
  return devices;
}

} // namespace hone::emulator
