#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <span>

namespace hone::emulator {

struct Allocation {
  enum class Kind : uint8_t { Device, Pooled, Managed, Pinned, Registered, Variable, Heap };

  std::byte *start = nullptr;
  size_t size = 0;
  Kind kind = Kind::Device;
  /// For each byte, whether it has been given a value. Null unless that is checked.
  bool *written = nullptr;
  /// Whether it has whole pages to itself.
  bool isMapped = false;
  /// Whether, though it is registered, it stands for the memory of some device.
  bool isOfDevice = false;

  uint64_t address() const { return reinterpret_cast<uint64_t>(start); }
  bool contains(uint64_t first, size_t count) const {
    return first - address() < size && count <= size - (first - address());
  }
  std::span<std::byte> bytes() const { return {start, size}; }
  bool isOnHost() const { return kind == Kind::Pinned || (kind == Kind::Registered && !isOfDevice); }
};

/// The host memory that kernels may touch; a device address is the host's. It must not change while a kernel
/// runs.
class DeviceMemory {
public:
  /// The check of uninitialised reads needs writes to be tracked.
  explicit DeviceMemory(bool tracksWrites = false) : tracksWrites_(tracksWrites) {}
  DeviceMemory(const DeviceMemory &) = delete;
  DeviceMemory &operator=(const DeviceMemory &) = delete;
  ~DeviceMemory();

  /// Zeroed. Throws std::bad_alloc.
  Allocation allocate(size_t size, Allocation::Kind kind, bool ownPages = false);
  /// Lets kernels use memory that the program owns. False if it overlaps an allocation.
  bool registerRange(void *start, size_t size, bool isOfDevice);
  void release(const void *start);

  const Allocation *find(uint64_t address) const;
  const Allocation *find(const void *pointer) const { return find(reinterpret_cast<uint64_t>(pointer)); }

  /// For the check of uninitialised reads: what a memset or a copy outside kernels does. Each range lies in
  /// one allocation, or in none.
  void noteWrite(const void *start, size_t size) const;
  void noteCopy(const void *to, const void *from, size_t size) const;
  /// For memory that is handed out again.
  void noteReuse(const void *start, size_t size) const;

private:
  /// Empty if the range is not tracked.
  std::span<bool> writtenFlags(const void *start, size_t size) const;

  bool tracksWrites_;
  /// By the address past their end.
  std::map<uint64_t, Allocation> allocations_;
};

/// What device code's malloc draws on.
class DeviceHeap {
public:
  explicit DeviceHeap(const Allocation &arena);

  /// 0 if there is no room.
  uint64_t allocate(uint64_t size, uint64_t alignment = 1);
  /// False if `allocate` did not give that address.
  bool release(uint64_t address);
  /// The part of `arena` that `allocate` gave and that holds `address`, or else an empty one. Another heap's
  /// arena is given whole.
  Allocation blockAt(uint64_t address, const Allocation &arena);

private:
  /// A block, as seen from one of its granules; empty if it is large or free.
  struct alignas(8) Entry {
    uint32_t bytesBefore, size;
  };

  void index(uint64_t address, uint64_t size, bool isAllocated);

  const Allocation arena_;
  /// Kernels look up an address for each lane, so small blocks are found here without the lock. May be null.
  std::unique_ptr<Entry[], decltype(&std::free)> entries_;
  std::mutex mutex_;
  /// Sizes by address.
  std::map<uint64_t, uint64_t> gaps_, blocks_;
};

} // namespace hone::emulator
