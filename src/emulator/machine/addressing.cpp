#include "emulator/machine/addressing.h"

#include "emulator/machine/cluster.h"
#include "emulator/machine/fault.h"

#include <cstring>

namespace hone::emulator {
namespace {

using ptx::Space;

std::string describe(Space space, uint64_t address, unsigned size) {
  constexpr std::string_view names[] = {"generic", "global", "constant", "shared", "local", "parameter"};
  return fmt::format("an access of {} bytes to {} address {:#x}", size, names[static_cast<size_t>(space)],
                     address);
}

} // namespace

std::byte *locate(Warp &warp, unsigned lane, Space space, uint64_t address, unsigned size,
                  unsigned unusedTail) {
  if (space == Space::Generic)
    space = spaceOf(address);
  if (space != Space::Global)
    address = static_cast<uint32_t>(address);
  if (address % size != 0)
    throw Fault(Fault::Kind::MisalignedAddress, describe(space, address, size) + " is misaligned", lane);

  if (space == Space::Global) {
    const Allocation *allocation = warp.launch->memory.find(address);
    if (allocation && allocation->contains(address, size - unusedTail))
      return reinterpret_cast<std::byte *>(address);
  } else if (space == Space::Local) {
    if (address + size <= warp.stackEnd())
      return warp.local.byteAt(address, lane);
  } else if (space == Space::Shared && address >> Cluster::rankShift != 0) {
    const std::span<std::byte> bank =
        warp.block->cluster().sharedMemoryOf((address >> Cluster::rankShift) - 1);
    if (const uint64_t offset = address % (1 << Cluster::rankShift);
        offset + size - unusedTail <= bank.size())
      return &bank[offset];
  } else if (const std::span<std::byte> bank = warp.block->bank(space);
             address + size - unusedTail <= bank.size()) {
    return &bank[address];
  }
  throw Fault(Fault::Kind::IllegalAddress, describe(space, address, size) + " is out of bounds", lane);
}

uint64_t readGeneric(Warp &warp, unsigned lane, uint64_t address, unsigned size) {
  if (size > LocalMemory::wordBytes)
    return readGeneric(warp, lane, address, 4) | readGeneric(warp, lane, address + 4, 4) << 32;
  uint64_t value = 0;
  std::memcpy(&value, locate(warp, lane, Space::Generic, address, size), size);
  return value;
}

} // namespace hone::emulator
