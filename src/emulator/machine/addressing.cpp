#include "emulator/machine/addressing.h"

#include "emulator/machine/cluster.h"
#include "emulator/machine/fault.h"

#include <cstring>

namespace hone::emulator {
namespace {

using ptx::Space;

std::string describe(Space space, uint64_t address, uint64_t size) {
  constexpr std::string_view names[] = {"generic", "global", "constant", "shared", "local", "parameter"};
  return fmt::format("an access of {} bytes to {} address {:#x}", size, names[static_cast<size_t>(space)],
                     address);
}

/// `size` bytes are accessed, and the first `needed` must be in bounds.
std::byte *locateAligned(Warp &warp, unsigned lane, Space space, uint64_t address, uint64_t size,
                         uint64_t needed, unsigned alignment) {
  if (space != Space::Global)
    address = static_cast<uint32_t>(address);
  if ((address & (alignment - 1)) != 0)
    throw Fault(Fault::Kind::MisalignedAddress, describe(space, address, size) + " is misaligned", lane);

  if (space == Space::Global) {
    const Allocation *allocation = warp.block->findAllocation(address);
    if (allocation && allocation->contains(address, needed))
      return reinterpret_cast<std::byte *>(address);
  } else if (space == Space::Local) {
    if (address >= LocalMemory::origin && address + needed <= warp.stack.end())
      return warp.stack.local.byteAt(address, lane);
  } else {
    const unsigned tag = space == Space::Shared ? address >> Cluster::rankShift : 0;
    const std::span<std::byte> bank =
        tag != 0 ? warp.block->cluster().sharedMemoryOf(tag - 1) : warp.block->bank(space);
    if (const uint64_t offset = address - (uint64_t{tag} << Cluster::rankShift) - warp.block->originOf(space);
        offset < bank.size() && needed <= bank.size() - offset)
      return &bank[offset];
  }
  throw Fault(Fault::Kind::IllegalAddress, describe(space, address, size) + " is out of bounds", lane);
}

} // namespace

std::byte *locate(Warp &warp, unsigned lane, Space space, uint64_t address, unsigned size,
                  unsigned unusedTail) {
  return locateAligned(warp, lane, space == Space::Generic ? spaceOf(address) : space, address, size,
                       size - unusedTail, size);
}

std::byte *locateRange(Warp &warp, unsigned lane, Space space, uint64_t address, uint64_t size,
                       unsigned alignment) {
  if (space == Space::Generic)
    space = spaceOf(address);
  if (space != Space::Global && space != Space::Shared)
    throw Fault(Fault::Kind::IllegalAddress,
                describe(space, address, size) + " must be to global or shared memory", lane);
  return locateAligned(warp, lane, space, address, size, size, alignment);
}

uint64_t readGeneric(Warp &warp, unsigned lane, uint64_t address, unsigned size) {
  if (size > LocalMemory::wordBytes)
    return readGeneric(warp, lane, address, 4) | readGeneric(warp, lane, address + 4, 4) << 32;
  if (warp.observer)
    warp.observer->readForSystem(warp, lane, address, size);
  uint64_t value = 0;
  std::memcpy(&value, locate(warp, lane, Space::Generic, address, size), size);
  return value;
}

} // namespace hone::emulator
