#pragma once

#include "emulator/api/core/context.h"
#include "emulator/api/core/device.h"

namespace hone::emulator {

class Pool;
class SharedFile;

/// What cudaMemAdvise and cudaMemPrefetchAsync have said of some managed memory.
struct Advice {
  bool readMostly = false;
  cudaMemLocation preferred{}, lastPrefetch{};
  /// The last bit stands for the host.
  std::bitset<maxDevices + 1> accessedBy;
};

/// A range of addresses that CUDA knows.
struct Region {
  enum class Kind : uint8_t {
    Device,
    Array,
    Variable,
    Managed,
    ManagedVariable,
    Pinned,
    Registered,
    Pooled,
    /// Of an allocation node.
    Graph,
    /// By cuMemMap.
    Mapped,
    /// Another process's.
    Imported
  };

  uint64_t address() const { return reinterpret_cast<uint64_t>(start); }
  bool contains(const void *first, size_t count) const {
    return Allocation{start, size}.contains(reinterpret_cast<uint64_t>(first), count);
  }
  bool isOnHost() const { return kind == Kind::Pinned || kind == Kind::Registered; }
  bool isManaged() const { return kind == Kind::Managed || kind == Kind::ManagedVariable; }
  bool isAccessibleTo(const Context &context) const;

  std::byte *start = nullptr;
  size_t size = 0;
  Kind kind = Kind::Device;
  int device = 0;
  /// It goes with this context. Null for graph and mapped memory, which belong to devices.
  Context *owner = nullptr;
  /// Whether the owner's DeviceMemory allocated it.
  bool isInOwner = false;
  /// Whether it was given whole pages, however small it is.
  bool hasOwnPages = false;
  /// As it was allocated or registered with.
  unsigned flags = 0;
  uint64_t id = 0;
  /// For graph and mapped memory; empty while nothing is behind the addresses.
  DeviceSet access;
  std::shared_ptr<Pool> pool;
  /// Set once other processes can map it.
  std::shared_ptr<SharedFile> file;
  /// Whatever must last as long as the region.
  std::shared_ptr<void> backing;
  /// Its release waits in a stream.
  bool isBeingFreed = false;
  unsigned timesOpened = 0;
  /// By the offset from which it holds.
  std::map<size_t, Advice> advice;
  /// The other contexts whose kernels can use it now.
  std::vector<Context *> borrowers;
};

/// The one address space of all devices. It keeps each context's DeviceMemory to what its kernels may touch.
class AddressSpace {
public:
  /// Throws an ApiError if the device is full.
  Region &allocate(Context &owner, size_t size, Region::Kind kind, std::shared_ptr<Pool> pool = nullptr);
  /// For memory that something else provides. It must not overlap another region.
  Region &add(Region region);
  void release(const Region &region);

  /// Null for the host's own memory.
  Region *find(const void *pointer);
  /// Null unless a region of one of those kinds starts there.
  Region *findStart(const void *pointer, std::initializer_list<Region::Kind> kinds);
  bool overlaps(const void *start, size_t size) const;

  /// After a change in who may use it.
  void updateAccess(Region &region);
  void updateAccess();

  void releaseAllOf(Context &context);
  /// After a module has been destroyed.
  void forgetVariablesGoneFrom(const Context &context);

  /// Whether a kernel may be waiting for memory that another process can write.
  bool othersCouldWrite() const;

  uint64_t freeBytes(int device) const;
  /// For memory that no region's kind accounts for. Throws an ApiError if the device is full.
  void charge(int device, uint64_t bytes);
  void refund(int device, uint64_t bytes) { usedBytes_[device] -= bytes; }

private:
  /// Only whole pages can be shared with another process, but a million small allocations cannot each have
  /// one.
  static constexpr size_t maxPagedAllocations = 1024;

  /// By the address past their end.
  std::map<uint64_t, Region> regions_;
  std::array<uint64_t, maxDevices> usedBytes_{};
  uint64_t lastId_ = 0;
  size_t pagedAllocations_ = 0;
};

AddressSpace &addressSpace();

} // namespace hone::emulator
