// The driver's calls that reserve addresses, create memory, and map the one to the other.

#include "emulator/api/core/address_space.h"
#include "emulator/api/core/pool.h"
#include "emulator/api/driver/driver_call.h"
#include "support/arithmetic.h"

#include <cstring>
#include <unistd.h>

namespace hone::emulator {
namespace {

using Kind = Region::Kind;

constexpr size_t granule = MemoryUse::granule;

/// A CUmemGenericAllocationHandle is the address of one. It lasts while it is mapped or the program holds it.
/// For other processes, its file ends with its properties.
struct PhysicalMemory : Known<PhysicalMemory> {
  PhysicalMemory(const CUmemAllocationProp &properties, size_t size) : properties(properties), size(size) {
    addressSpace().charge(properties.location.id, size);
  }
  ~PhysicalMemory() { addressSpace().refund(properties.location.id, size); }

  const CUmemAllocationProp properties;
  const size_t size;
  std::shared_ptr<SharedFile> file;
  /// One for each of the program's references.
  std::vector<std::shared_ptr<PhysicalMemory>> references;
};

struct Reservation {
  size_t size;
  std::shared_ptr<std::byte> pages;
};

/// By their start.
std::map<CUdeviceptr, Reservation> &reservations() {
  static auto &all = *new std::map<CUdeviceptr, Reservation>;
  return all;
}

PhysicalMemory &heldMemory(CUmemGenericAllocationHandle handle) {
  PhysicalMemory &memory = PhysicalMemory::at(pointerTo(handle));
  require(!memory.references.empty());
  return memory;
}

CUmemGenericAllocationHandle hold(const std::shared_ptr<PhysicalMemory> &memory) {
  memory->references.push_back(memory);
  return memory->as<CUmemGenericAllocationHandle>();
}

void check(const CUmemAllocationProp &properties) {
  require(properties.type == CU_MEM_ALLOCATION_TYPE_PINNED &&
          properties.location.type != CU_MEM_LOCATION_TYPE_INVALID);
  require(properties.location.type == CU_MEM_LOCATION_TYPE_DEVICE &&
              (properties.requestedHandleTypes & ~CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR) == 0,
          cudaErrorNotSupported);
  requireDevice(properties.location.id);
}

/// The mappings that make up exactly that range.
std::vector<Region *> mappingsIn(CUdeviceptr address, size_t size) {
  require(size != 0);
  std::vector<Region *> mappings;
  for (size_t offset = 0; offset != size; offset += mappings.back()->size) {
    mappings.push_back(addressSpace().findStart(pointerTo(address + offset), {Kind::Mapped}));
    require(mappings.back() && mappings.back()->size <= size - offset);
  }
  return mappings;
}

CUresult getGranularity(size_t *size, const CUmemAllocationProp *properties,
                        CUmemAllocationGranularity_flags) {
  return driverQuery([&] {
    check(output(properties));
    output(size) = granule;
  });
}

CUresult reserve(CUdeviceptr *address, size_t size, size_t alignment, CUdeviceptr, unsigned long long flags) {
  return driverQuery([&] {
    require(address && flags == 0 && size != 0 && size % getpagesize() == 0 && std::popcount(alignment) <= 1);
    alignment = std::max(alignment, granule);
    require(size < SIZE_MAX - alignment, cudaErrorMemoryAllocation);
    const std::shared_ptr<std::byte> pages = mapPages(size + alignment, false);
    *address = roundUp(reinterpret_cast<uint64_t>(pages.get()), alignment);
    reservations()[*address] = {size, pages};
  });
}

CUresult freeAddresses(CUdeviceptr address, size_t size) {
  return driverQuery([&] {
    require(reservations().contains(address) && reservations()[address].size == size &&
            !addressSpace().overlaps(pointerTo(address), size));
    reservations().erase(address);
  });
}

CUresult create(CUmemGenericAllocationHandle *handle, size_t size, const CUmemAllocationProp *given,
                unsigned long long flags) {
  return driverQuery([&] {
    CUmemAllocationProp properties = output(given);
    check(properties);
    require(handle && flags == 0 && size != 0 && size % granule == 0);
    // Compression is only a hint, and the properties tell whether it was taken.
    properties.allocFlags.compressionType = CU_MEM_ALLOCATION_COMP_NONE;
    const auto memory = std::make_shared<PhysicalMemory>(properties, size);
    memory->file = std::make_shared<SharedFile>(size + sizeof properties);
    std::memcpy(memory->file->map().get() + size, &properties, sizeof properties);
    *handle = hold(memory);
  });
}

CUresult release(CUmemGenericAllocationHandle handle) {
  return driverQuery([&] {
    auto &references = heldMemory(handle).references;
    const std::shared_ptr<PhysicalMemory> last = std::move(references.back());
    references.pop_back();
  });
}

CUresult retain(CUmemGenericAllocationHandle *handle, void *pointer) {
  return driverQuery([&] {
    const Region *region = addressSpace().find(pointer);
    require(handle && region && region->kind == Kind::Mapped);
    *handle = hold(std::static_pointer_cast<PhysicalMemory>(region->backing));
  });
}

CUresult getProperties(CUmemAllocationProp *properties, CUmemGenericAllocationHandle handle) {
  return driverQuery([&] { output(properties) = heldMemory(handle).properties; });
}

CUresult map(CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
             unsigned long long flags) {
  return driverQuery([&] {
    const PhysicalMemory &memory = heldMemory(handle);
    const auto after = reservations().upper_bound(address);
    require(flags == 0 && size != 0 && size <= memory.size && (address | size) % granule == 0 &&
            after != reservations().begin());
    require(offset == 0, cudaErrorNotSupported);
    const auto &[start, reservation] = *std::prev(after);
    require(address + size <= start + reservation.size && !addressSpace().overlaps(pointerTo(address), size));
    auto *pages = static_cast<std::byte *>(pointerTo(address));
    memory.file->mapOver({pages, size});
    addressSpace().add({.start = pages,
                        .size = size,
                        .kind = Kind::Mapped,
                        .device = memory.properties.location.id,
                        .file = memory.file,
                        .backing = memory.references.front()});
  });
}

CUresult unmap(CUdeviceptr address, size_t size) {
  return driverQuery([&] {
    if (const std::shared_ptr<Context> context = thisThread.context ? thisThread.context->live : nullptr)
      scheduler().waitUntilIdle(*context);
    for (const Region *mapping : mappingsIn(address, size))
      addressSpace().release(*mapping);
    clearPages({static_cast<std::byte *>(pointerTo(address)), size});
  });
}

CUresult setAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc *descriptors, size_t count) {
  return driverQuery([&] {
    require(descriptors && count != 0);
    for (Region *mapping : mappingsIn(address, size)) {
      for (const auto &[location, flags] : std::span(descriptors, count))
        mapping->access[deviceAt(Converted{location})] = flags != CU_MEM_ACCESS_FLAGS_PROT_NONE;
      addressSpace().updateAccess(*mapping);
    }
  });
}

CUresult getAccess(unsigned long long *flags, const CUmemLocation *location, CUdeviceptr address) {
  return driverQuery([&] {
    const Region *region = addressSpace().find(pointerTo(address));
    require(region && region->kind == Kind::Mapped);
    output(flags) = region->access[deviceAt(Converted{output(location)})] ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE
                                                                          : CU_MEM_ACCESS_FLAGS_PROT_NONE;
  });
}

CUresult exportMemory(void *descriptor, CUmemGenericAllocationHandle handle, CUmemAllocationHandleType type,
                      unsigned long long flags) {
  return driverQuery([&] {
    const PhysicalMemory &memory = heldMemory(handle);
    require(descriptor && flags == 0 && type != CU_MEM_HANDLE_TYPE_NONE &&
            type == memory.properties.requestedHandleTypes);
    *static_cast<int *>(descriptor) = memory.file->exportDescriptor();
  });
}

CUresult importMemory(CUmemGenericAllocationHandle *handle, void *descriptor,
                      CUmemAllocationHandleType type) {
  return driverQuery([&] {
    require(handle && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
    const auto file = SharedFile::fromDescriptor(static_cast<int>(reinterpret_cast<intptr_t>(descriptor)));
    CUmemAllocationProp properties{};
    require(file->size() % granule == sizeof properties);
    const size_t size = file->size() - sizeof properties;
    std::memcpy(&properties, file->map().get() + size, sizeof properties);
    check(properties);
    const auto memory = std::make_shared<PhysicalMemory>(properties, size);
    memory->file = file;
    *handle = hold(memory);
  });
}

} // namespace

EntryPoints virtualMemoryEntryPoints() {
  return {DRIVER_CALL(cuMemGetAllocationGranularity, getGranularity),
          DRIVER_CALL(cuMemAddressReserve, reserve),
          DRIVER_CALL(cuMemAddressFree, freeAddresses),
          DRIVER_CALL(cuMemCreate, create),
          DRIVER_CALL(cuMemRelease, release),
          DRIVER_CALL(cuMemRetainAllocationHandle, retain),
          DRIVER_CALL(cuMemGetAllocationPropertiesFromHandle, getProperties),
          DRIVER_CALL(cuMemMap, map),
          DRIVER_CALL(cuMemUnmap, unmap),
          DRIVER_CALL(cuMemSetAccess, setAccess),
          DRIVER_CALL(cuMemGetAccess, getAccess),
          DRIVER_CALL(cuMemExportToShareableHandle, exportMemory),
          DRIVER_CALL(cuMemImportFromShareableHandle, importMemory)};
}

} // namespace hone::emulator
