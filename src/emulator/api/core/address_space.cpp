#include "emulator/api/core/address_space.h"

#include "emulator/api/core/device.h"
#include "emulator/api/core/pool.h"
#include "emulator/api/core/shared_file.h"

#include <fstream>
#include <sstream>

namespace hone::emulator {
namespace {

using Kind = Region::Kind;

bool takesDeviceMemory(Kind kind) {
  return kind == Kind::Device || kind == Kind::Array || kind == Kind::Pooled;
}
bool isVariable(Kind kind) { return kind == Kind::Variable || kind == Kind::ManagedVariable; }

Allocation::Kind allocationKindOf(Kind kind) {
  return kind == Kind::Managed  ? Allocation::Kind::Managed
         : kind == Kind::Pinned ? Allocation::Kind::Pinned
         : kind == Kind::Pooled ? Allocation::Kind::Pooled
                                : Allocation::Kind::Device;
}

/// Whether any of it is mapped so that other processes see the same pages.
bool isSharedMapping(const Region &region) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    uint64_t first = 0, end = 0;
    char dash = 0;
    std::string rights;
    std::istringstream(line) >> std::hex >> first >> dash >> end >> rights;
    if (rights.ends_with('s') && first < region.address() + region.size && region.address() < end)
      return true;
  }
  return false;
}

} // namespace

AddressSpace &addressSpace() {
  static AddressSpace &instance = *new AddressSpace;
  return instance;
}

bool Region::isAccessibleTo(const Context &context) const {
  if (isOnHost() || isManaged())
    return true;
  if (pool)
    return pool->access[context.device];
  return owner ? &context == owner || context.peers.contains(owner) : access[context.device];
}

Region &AddressSpace::allocate(Context &owner, size_t size, Kind kind, std::shared_ptr<Pool> pool) {
  const int device = pool ? pool->device() : owner.device;
  require(!takesDeviceMemory(kind) || size <= freeBytes(device), cudaErrorMemoryAllocation);
  // A pool's memory belongs to the pool's device, which need not be the one that asks for it.
  Context &holder = device == owner.device ? owner : *ContextHandle::primary(device).start();
  const bool ownPages =
      kind == Kind::Device ? pagedAllocations_ < maxPagedAllocations : pool && pool->isShareable();
  const Allocation allocation = holder.memory.allocate(size, allocationKindOf(kind), ownPages);
  pagedAllocations_ += ownPages;
  if (takesDeviceMemory(kind))
    usedBytes_[device] += allocation.size;
  if (pool)
    pool->noteAllocation(allocation.size);
  return add({.start = allocation.start,
              .size = allocation.size,
              .kind = kind,
              .device = device,
              .owner = &holder,
              .isInOwner = true,
              .hasOwnPages = ownPages,
              .pool = std::move(pool)});
}

Region &AddressSpace::add(Region region) {
  region.id = ++lastId_;
  const uint64_t end = region.address() + region.size;
  Region &added = regions_[end] = std::move(region);
  updateAccess(added);
  return added;
}

void AddressSpace::release(const Region &released) {
  const auto entry = regions_.extract(released.address() + released.size);
  const Region &region = entry.mapped();
  for (Context *borrower : region.borrowers)
    borrower->memory.release(region.start);
  if (!region.isInOwner || isVariable(region.kind))
    return;
  if (takesDeviceMemory(region.kind))
    refund(region.device, region.size);
  if (region.pool)
    region.pool->noteRelease(region.size);
  pagedAllocations_ -= region.hasOwnPages;
  region.owner->memory.release(region.start);
}

Region *AddressSpace::find(const void *pointer) {
  const auto address = reinterpret_cast<uint64_t>(pointer);
  if (const auto next = regions_.upper_bound(address);
      next != regions_.end() && next->second.address() <= address)
    return &next->second;
  // Modules allocate their variables themselves, which become regions when the host first names them.
  for (Context *context : Context::all())
    if (const Allocation *variable = context->memory.find(address);
        variable &&
        (variable->kind == Allocation::Kind::Variable || variable->kind == Allocation::Kind::Managed))
      return &add(
          {.start = variable->start,
           .size = variable->size,
           .kind = variable->kind == Allocation::Kind::Managed ? Kind::ManagedVariable : Kind::Variable,
           .device = context->device,
           .owner = context,
           .isInOwner = true});
  return nullptr;
}

Region *AddressSpace::findStart(const void *pointer, std::initializer_list<Kind> kinds) {
  Region *region = find(pointer);
  return region && region->start == pointer && std::ranges::count(kinds, region->kind) != 0 ? region
                                                                                            : nullptr;
}

bool AddressSpace::overlaps(const void *start, size_t size) const {
  const auto address = reinterpret_cast<uint64_t>(start);
  const auto next = regions_.upper_bound(address);
  return next != regions_.end() && next->second.address() < address + size;
}

void AddressSpace::updateAccess(Region &region) {
  for (Context *context : Context::all()) {
    if (context == region.owner && region.isInOwner)
      continue;
    const bool borrows = std::ranges::count(region.borrowers, context) != 0;
    if (borrows == region.isAccessibleTo(*context))
      continue;
    if (borrows) {
      context->memory.release(region.start);
      std::erase(region.borrowers, context);
    } else if (context->memory.registerRange(region.start, region.size, !region.isOnHost())) {
      region.borrowers.push_back(context);
      // The owner's check of uninitialised reads would not see the borrower's writes.
      if (region.isInOwner)
        region.owner->memory.noteWrite(region.start, region.size);
    }
  }
}

void AddressSpace::updateAccess() {
  for (auto &[end, region] : regions_)
    updateAccess(region);
}

void AddressSpace::releaseAllOf(Context &context) {
  std::vector<std::shared_ptr<void>> graphAllocations;
  for (auto entry = regions_.begin(); entry != regions_.end();) {
    Region &region = entry++->second;
    std::erase(region.borrowers, &context);
    // Managed variables stay for as long as another context's module shares them.
    if (region.owner == &context && region.kind != Kind::ManagedVariable) {
      release(region);
    } else if (region.kind == Kind::Graph && region.device == context.device && context.handle.isPrimary) {
      graphAllocations.push_back(std::move(region.backing));
    }
  }
}

void AddressSpace::forgetVariablesGoneFrom(const Context &context) {
  for (auto entry = regions_.begin(); entry != regions_.end();)
    if (const Region &region = entry++->second;
        region.owner == &context && isVariable(region.kind) && !context.memory.find(region.start))
      release(region);
}

bool AddressSpace::othersCouldWrite() const {
  return std::ranges::any_of(regions_, [](const auto &entry) {
    const Region &region = entry.second;
    return (region.file && region.file->isExported) ||
           (region.kind == Kind::Registered && isSharedMapping(region));
  });
}

uint64_t AddressSpace::freeBytes(int device) const {
  return emulatedDevice().memoryBytes - usedBytes_[device];
}

void AddressSpace::charge(int device, uint64_t bytes) {
  require(bytes <= freeBytes(device), cudaErrorMemoryAllocation);
  usedBytes_[device] += bytes;
}

} // namespace hone::emulator
