#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>

namespace hone::emulator {

struct Allocation {
  enum class Kind : uint8_t { Device, Pooled, Managed, Pinned, Registered, Variable, Heap };

  std::byte *start = nullptr;
  size_t size = 0;
  Kind kind = Kind::Device;

  uint64_t address() const { return reinterpret_cast<uint64_t>(start); }
  bool contains(uint64_t first, size_t count) const {
    return first - address() < size && count <= size - (first - address());
  }
  std::span<std::byte> bytes() const { return {start, size}; }
  bool isOnHost() const { return kind == Kind::Pinned || kind == Kind::Registered; }
};

/// The host memory that kernels may touch; a device address is the host's. It must not change while a kernel
/// runs.
class DeviceMemory {
public:
  DeviceMemory() = default;
  DeviceMemory(const DeviceMemory &) = delete;
  DeviceMemory &operator=(const DeviceMemory &) = delete;
  ~DeviceMemory();

  /// Zeroed. Throws std::bad_alloc.
  Allocation allocate(size_t size, Allocation::Kind kind);
  /// Lets kernels use memory that the program owns. False if it overlaps an allocation.
  bool registerRange(void *start, size_t size);
  void release(const void *start);

  const Allocation *find(uint64_t address) const;
  const Allocation *find(const void *pointer) const { return find(reinterpret_cast<uint64_t>(pointer)); }
  uint64_t deviceBytesInUse() const { return deviceBytesInUse_; }

private:
  /// By the address past their end.
  std::map<uint64_t, Allocation> allocations_;
  uint64_t deviceBytesInUse_ = 0;
};

/// What device code's malloc draws on. It is one allocation, so accesses are checked against its bounds
/// alone.
class DeviceHeap {
public:
  explicit DeviceHeap(const Allocation &arena) : gaps_{{arena.address(), arena.size}} {}

  /// 0 if there is no room.
  uint64_t allocate(uint64_t size, uint64_t alignment = 1);
  /// False if `allocate` did not give that address.
  bool release(uint64_t address);

private:
  std::mutex mutex_;
  /// Sizes by address.
  std::map<uint64_t, uint64_t> gaps_, blocks_;
};

} // namespace hone::emulator
