#include "emulator/machine/device_memory.h"

#include "support/arithmetic.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <sys/mman.h>

namespace hone::emulator {
namespace {

constexpr size_t alignment = 512;
/// Unused bytes after each allocation, so that a small overrun never lands in the next.
constexpr size_t redZone = 256;
/// From this size on, pages are mapped and cost nothing until they are touched.
constexpr size_t mappedSize = size_t{32} * 1024;
constexpr size_t maxSize = size_t{1} << 46;

std::byte *obtain(size_t size) {
  if (size < mappedSize)
    return new (std::align_val_t{alignment}) std::byte[size + redZone]();
  void *pages = size > maxSize ? MAP_FAILED
                               : mmap(nullptr, size + redZone, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED)
    throw std::bad_alloc();
  return static_cast<std::byte *>(pages);
}

void giveBack(const Allocation &allocation) {
  if (allocation.kind == Allocation::Kind::Registered)
    return;
  if (allocation.size < mappedSize)
    operator delete[](allocation.start, std::align_val_t{alignment});
  else
    munmap(allocation.start, allocation.size + redZone);
}

uint64_t deviceBytesOf(const Allocation &allocation) {
  return allocation.kind == Allocation::Kind::Device || allocation.kind == Allocation::Kind::Pooled
             ? allocation.size
             : 0;
}

} // namespace

DeviceMemory::~DeviceMemory() {
  for (const auto &[end, allocation] : allocations_)
    giveBack(allocation);
}

Allocation DeviceMemory::allocate(size_t size, Allocation::Kind kind) {
  size = std::max<size_t>(size, 1);
  const Allocation allocation{obtain(size), size, kind};
  allocations_[allocation.address() + size] = allocation;
  deviceBytesInUse_ += deviceBytesOf(allocation);
  return allocation;
}

bool DeviceMemory::registerRange(void *start, size_t size) {
  const Allocation range{static_cast<std::byte *>(start), size, Allocation::Kind::Registered};
  const auto next = allocations_.upper_bound(range.address());
  if (next != allocations_.end() && next->second.address() < range.address() + size)
    return false;
  allocations_[range.address() + size] = range;
  return true;
}

void DeviceMemory::release(const void *start) {
  const Allocation allocation = *find(start);
  allocations_.erase(allocation.address() + allocation.size);
  deviceBytesInUse_ -= deviceBytesOf(allocation);
  giveBack(allocation);
}

const Allocation *DeviceMemory::find(uint64_t address) const {
  const auto next = allocations_.upper_bound(address);
  return next != allocations_.end() && next->second.address() <= address ? &next->second : nullptr;
}

uint64_t DeviceHeap::allocate(uint64_t size, uint64_t alignment) {
  constexpr uint64_t granule = 16;
  size = roundUp(std::clamp<uint64_t>(size, 1, maxSize), granule);
  alignment = std::clamp<uint64_t>(alignment, 1, maxSize);
  const std::lock_guard lock(mutex_);
  const auto gap = std::find_if(gaps_.begin(), gaps_.end(), [&](const auto &entry) {
    return entry.first + entry.second >= roundUp(entry.first, alignment) + size;
  });
  if (gap == gaps_.end())
    return 0;
  const uint64_t address = roundUp(gap->first, alignment), room = gap->first + gap->second - address;
  gap->second = address - gap->first;
  if (gap->second == 0)
    gaps_.erase(gap);
  if (room > size)
    gaps_[address + size] = room - size;
  blocks_[address] = size;
  return address;
}

bool DeviceHeap::release(uint64_t address) {
  const std::lock_guard lock(mutex_);
  auto block = blocks_.extract(address);
  if (!block)
    return false;
  if (const auto after = gaps_.extract(address + block.mapped()))
    block.mapped() += after.mapped();
  const auto gap = gaps_.insert(std::move(block)).position;
  if (gap != gaps_.begin())
    if (auto &[start, size] = *std::prev(gap); start + size == address) {
      size += gap->second;
      gaps_.erase(gap);
    }
  return true;
}

} // namespace hone::emulator
