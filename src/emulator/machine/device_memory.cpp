#include "emulator/machine/device_memory.h"

#include "support/arithmetic.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <deque>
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

std::byte *obtain(size_t size, bool mapped) {
  if (!mapped)
    return new (std::align_val_t{alignment}) std::byte[size + redZone]();
  void *pages = size > maxSize ? MAP_FAILED
                               : mmap(nullptr, size + redZone, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED)
    throw std::bad_alloc();
  return static_cast<std::byte *>(pages);
}

void giveBack(void *start, size_t size, bool mapped) {
  if (!mapped)
    operator delete[](start, std::align_val_t{alignment});
  else
    munmap(start, size + redZone);
}

/// Keeps the addresses of the latest freed allocations out of use, so that a stale pointer faults rather than
/// reaching the next allocation. Mapped pages are given back at once.
class Quarantine {
public:
  /// Like all that allocates, it is used under the API's lock.
  static Quarantine &instance() {
    static Quarantine &quarantine = *new Quarantine;
    return quarantine;
  }

  void add(const Allocation &allocation) {
    if (allocation.isMapped &&
        mmap(allocation.start, allocation.size + redZone, PROT_NONE,
             MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) == MAP_FAILED)
      return giveBack(allocation.start, allocation.size, true);
    held_.push_back(allocation);
    bytes_ += allocation.size;
    while (held_.size() > mostAllocations || (held_.size() > 1 && bytes_ > mostBytes))
      dropOldest();
  }

  /// False if it was empty.
  bool clear() {
    const bool heldAny = !held_.empty();
    while (!held_.empty())
      dropOldest();
    return heldAny;
  }

private:
  static constexpr size_t mostAllocations = 256, mostBytes = size_t{4} << 30;

  void dropOldest() {
    giveBack(held_.front().start, held_.front().size, held_.front().isMapped);
    bytes_ -= held_.front().size;
    held_.pop_front();
  }

  std::deque<Allocation> held_;
  size_t bytes_ = 0;
};

/// The quarantine gives way where addresses run short, as under `ulimit -v`.
std::byte *obtainAnyhow(size_t size, bool mapped) {
  try {
    return obtain(size, mapped);
  } catch (const std::bad_alloc &) {
    if (!Quarantine::instance().clear())
      throw;
    return obtain(size, mapped);
  }
}

void giveBack(const Allocation &allocation) {
  if (allocation.kind != Allocation::Kind::Registered)
    Quarantine::instance().add(allocation);
  if (allocation.written)
    giveBack(allocation.written, allocation.size, allocation.isMapped);
}

/// The host may write the other kinds unseen, and variables start as zero.
bool startsUnwritten(Allocation::Kind kind) {
  using enum Allocation::Kind;
  return kind == Device || kind == Pooled || kind == Heap;
}

constexpr uint64_t heapGranule = 16, maxIndexedSize = uint64_t{128} * 1024;

// NVIDIA's heap, as measured on an H100; see docs/emulator.md. Its smallest units lie in pages, whose other
// bytes are the allocator's own. DeviceHeap counts the places and sizes of its gaps in those units.
constexpr uint64_t unitBytes = 80, unitsPerPage = 24, heapPageBytes = 2224, blockHeaderBytes = 16;

uint64_t offsetOfUnit(uint64_t unit) {
  return unit / unitsPerPage * heapPageBytes + unit % unitsPerPage * unitBytes;
}

uint64_t unitAt(uint64_t offset) {
  return offset / heapPageBytes * unitsPerPage + offset % heapPageBytes / unitBytes;
}

/// In the smallest units. A page of each level is a unit of the next, which serves a block of over half a
/// page.
uint64_t unitsFor(uint64_t size) {
  constexpr uint64_t bytesPerUnit[] = {unitBytes, 2208, 53280, 1278976};
  for (uint64_t level = 0, scale = 1;; ++level, scale *= unitsPerPage) {
    const uint64_t units = roundUp(size + blockHeaderBytes, bytesPerUnit[level]) / bytesPerUnit[level];
    if (units <= unitsPerPage / 2 || level + 1 == std::size(bytesPerUnit))
      return units * scale;
  }
}

} // namespace

DeviceMemory::~DeviceMemory() {
  for (const auto &[end, allocation] : allocations_)
    giveBack(allocation);
}

Allocation DeviceMemory::allocate(size_t size, Allocation::Kind kind, bool ownPages) {
  size = std::max<size_t>(size, 1);
  const bool mapped = ownPages || size >= mappedSize;
  Allocation allocation{.start = obtainAnyhow(size, mapped), .size = size, .kind = kind, .isMapped = mapped};
  if (tracksWrites_ && startsUnwritten(kind))
    allocation.written = reinterpret_cast<bool *>(obtainAnyhow(size, mapped));
  allocations_[allocation.address() + size] = allocation;
  return allocation;
}

bool DeviceMemory::registerRange(void *start, size_t size, bool isOfDevice) {
  const Allocation range{.start = static_cast<std::byte *>(start),
                         .size = size,
                         .kind = Allocation::Kind::Registered,
                         .isOfDevice = isOfDevice};
  const auto next = allocations_.upper_bound(range.address());
  if (next != allocations_.end() && next->second.address() < range.address() + size)
    return false;
  allocations_[range.address() + size] = range;
  return true;
}

void DeviceMemory::release(const void *start) {
  const Allocation allocation = *find(start);
  allocations_.erase(allocation.address() + allocation.size);
  giveBack(allocation);
}

const Allocation *DeviceMemory::find(uint64_t address) const {
  const auto next = allocations_.upper_bound(address);
  return next != allocations_.end() && next->second.address() <= address ? &next->second : nullptr;
}

std::span<bool> DeviceMemory::writtenFlags(const void *start, size_t size) const {
  const Allocation *allocation = tracksWrites_ ? find(start) : nullptr;
  if (!allocation || !allocation->written)
    return {};
  const size_t offset = static_cast<const std::byte *>(start) - allocation->start;
  return {allocation->written + offset, std::min(size, allocation->size - offset)};
}

void DeviceMemory::noteWrite(const void *start, size_t size) const {
  std::ranges::fill(writtenFlags(start, size), true);
}

void DeviceMemory::noteReuse(const void *start, size_t size) const {
  std::ranges::fill(writtenFlags(start, size), false);
}

void DeviceMemory::noteCopy(const void *to, const void *from, size_t size) const {
  const std::span<bool> target = writtenFlags(to, size), source = writtenFlags(from, target.size());
  if (source.empty())
    std::ranges::fill(target, true);
  else
    std::memmove(target.data(), source.data(), source.size());
}

DeviceHeap::DeviceHeap(const Allocation &arena)
    : arena_(arena),
      entries_(static_cast<Entry *>(std::calloc(arena.size / heapGranule + 1, sizeof(Entry))), std::free),
      gaps_{{0, arena.size / heapPageBytes * unitsPerPage}} {}

void DeviceHeap::index(uint64_t address, uint64_t size, bool isAllocated) {
  if (!entries_ || size > maxIndexedSize)
    return;
  for (uint32_t before = 0; before < size; before += heapGranule)
    std::atomic_ref(entries_[(address - arena_.address() + before) / heapGranule])
        .store({before, isAllocated ? static_cast<uint32_t>(size) : 0}, std::memory_order_relaxed);
}

uint64_t DeviceHeap::allocate(uint64_t size, uint64_t alignment) {
  const uint64_t wanted = std::clamp<uint64_t>(size, 1, maxSize);
  const uint64_t units = unitsFor(wanted);
  alignment = std::clamp<uint64_t>(alignment, 1, maxSize);
  const std::lock_guard lock(mutex_);
  uint64_t first = 0;
  const auto gap = std::find_if(gaps_.begin(), gaps_.end(), [&](const auto &entry) {
    for (first = entry.first; first + units <= entry.first + entry.second; ++first)
      if ((arena_.address() + offsetOfUnit(first)) % alignment == 0)
        return true;
    return false;
  });
  if (gap == gaps_.end())
    return 0;
  const uint64_t address = arena_.address() + offsetOfUnit(first), room = gap->first + gap->second - first;
  gap->second = first - gap->first;
  if (gap->second == 0)
    gaps_.erase(gap);
  if (room > units)
    gaps_[first + units] = room - units;
  blocks_[address] = wanted;
  index(address, wanted, true);
  if (arena_.written != nullptr)
    std::fill_n(arena_.written + (address - arena_.address()), wanted, false);
  return address;
}

Allocation DeviceHeap::blockAt(uint64_t address, const Allocation &arena) {
  if (arena.start != arena_.start)
    return arena;
  const auto part = [&](uint64_t offset, uint64_t size) {
    Allocation block = arena;
    block.start += offset;
    block.size = size;
    block.written = arena.written ? arena.written + offset : nullptr;
    return block;
  };
  if (const uint64_t granule = (address - arena.address()) / heapGranule; entries_)
    if (const Entry entry = std::atomic_ref(entries_[granule]).load(std::memory_order_relaxed);
        entry.size != 0)
      return part(granule * heapGranule - entry.bytesBefore, entry.size);
  const std::lock_guard lock(mutex_);
  const auto next = blocks_.upper_bound(address);
  return next == blocks_.begin() ? Allocation()
                                 : part(std::prev(next)->first - arena.address(), std::prev(next)->second);
}

bool DeviceHeap::release(uint64_t address) {
  const std::lock_guard lock(mutex_);
  auto block = blocks_.extract(address);
  if (!block)
    return false;
  index(address, block.mapped(), false);
  const uint64_t first = block.key() = unitAt(address - arena_.address());
  block.mapped() = unitsFor(block.mapped());
  if (const auto after = gaps_.extract(first + block.mapped()))
    block.mapped() += after.mapped();
  const auto gap = gaps_.insert(std::move(block)).position;
  if (gap != gaps_.begin())
    if (auto &[start, size] = *std::prev(gap); start + size == first) {
      size += gap->second;
      gaps_.erase(gap);
    }
  return true;
}

} // namespace hone::emulator
