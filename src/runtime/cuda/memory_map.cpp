#include "runtime/cuda/memory_map.h"

namespace hone::runtime {

using Kind = Allocation::Kind;

/// Each costs a driver call.
constexpr size_t maxMappings = 64;

namespace {

/// The driver's manual does not promise these answers in a batch, so nothing else depends on them.
Allocation mappingAt(const DriverApi &driver, uint64_t address, int device) {
  CUdeviceptr start = 0;
  size_t size = 0;
  unsigned long long block = 0;
  CUpointer_attribute questions[] = {CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR,
                                     CU_POINTER_ATTRIBUTE_MAPPING_SIZE, CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID};
  void *answers[] = {&start, &size, &block};
  return driver.pointerGetAttributes(std::size(questions), questions, answers, address) == CUDA_SUCCESS &&
                 address - start < size
             ? Allocation{{start, start + size}, Kind::Mapped, device, block}
             : Allocation{};
}

} // namespace

Allocation allocationAt(const DriverApi &driver, uint64_t address) {
  CUdeviceptr start = 0;
  size_t size = 0;
  unsigned fromMalloc = 0, managed = 0, type = 0;
  CUmemoryPool pool = nullptr;
  int device = 0;
  CUpointer_attribute questions[] = {CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                     CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                                     CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE,
                                     CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                     CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE,
                                     CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                     CU_POINTER_ATTRIBUTE_MEMORY_TYPE};
  void *answers[] = {&start, &size, &fromMalloc, &managed, &pool, &device, &type};
  if (driver.pointerGetAttributes(std::size(questions), questions, answers, address) != CUDA_SUCCESS)
    return {};
  // For a pool, the range above may be all that it has reserved.
  if (pool && driver.memGetAddressRange(&start, &size, address) != CUDA_SUCCESS)
    return {};
  if (fromMalloc || managed || pool)
    return {{start, start + size}, managed ? Kind::Managed : pool ? Kind::Pooled : Kind::Device, device};
  return type == CU_MEMORYTYPE_DEVICE ? mappingAt(driver, address, device) : Allocation{};
}

Allocation MemoryMap::find(uint64_t address) {
  for (const Allocation &allocation : known_)
    if (allocation.range.holds(address))
      return allocation;
  const Allocation found = driver_ ? allocationAt(*driver_, address) : Allocation{};
  if (found.range.empty() || !features_->has(found.isPlain() ? Feature::Allocations : Feature::MappedMemory))
    return {};
  return known_.emplace_back(found);
}

AddressRange MemoryMap::allocatedPart(AddressRange range, uint64_t address) {
  const Allocation home = find(address);
  AddressRange part = home.range;
  for (size_t count = 0; home.kind == Kind::Mapped && count < maxMappings; ++count)
    if (const Allocation next = part.end < range.end ? find(part.end) : Allocation{};
        next.kind == Kind::Mapped)
      part.end = next.range.end;
    else if (const Allocation last = part.begin > range.begin ? find(part.begin - 1) : Allocation{};
             last.kind == Kind::Mapped)
      part.begin = last.range.begin;
    else
      break;
  return range.within(part);
}

std::optional<std::vector<Allocation>> MemoryMap::mappingsOf(AddressRange range) {
  std::vector<Allocation> mappings;
  for (; !range.empty(); range.begin = mappings.back().range.end)
    if (mappings.size() == maxMappings || mappings.emplace_back(find(range.begin)).kind != Kind::Mapped)
      return std::nullopt;
  return mappings;
}

bool MemoryMap::mayAlias(AddressRange first, uint64_t inFirst, AddressRange second, uint64_t inSecond) {
  if (find(inFirst).isPlain() || find(inSecond).isPlain())
    return false;
  // A record holds only the mappings at the pointers, and the launch that uses its variant is checked again.
  if (!driver_)
    return find(inFirst).range.empty() || find(inSecond).range.empty();
  const auto firsts = mappingsOf(first), seconds = mappingsOf(second);
  return !firsts || !seconds || std::ranges::any_of(*firsts, [&](const Allocation &one) {
    return std::ranges::any_of(*seconds, [&](const Allocation &other) {
      return one.block == other.block && one.range != other.range;
    });
  });
}

void MemoryMap::rely(const Allocation &allocation) {
  if (std::ranges::count(reliances_, allocation) == 0)
    reliances_.push_back(allocation);
}

} // namespace hone::runtime
