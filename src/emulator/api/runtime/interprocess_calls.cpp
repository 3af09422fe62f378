// The runtime's calls that share memory and events between processes, all of which must run on the emulator.

#include "emulator/api/core/address_space.h"
#include "emulator/api/core/call.h"
#include "emulator/api/core/pool.h"
#include "support/error.h"

#include <cstring>
#include <unistd.h>

using namespace hone::emulator;

namespace {

using Kind = Region::Kind;

/// What the program's opaque handles hold.
struct IpcHandle {
  SharedFile::Name file;
  int device;
  /// The inode of a pool's identity, or 0.
  uint64_t pool;
};

template <class Handle> Handle handleOf(const IpcHandle &shared) {
  static_assert(sizeof shared <= sizeof(Handle));
  Handle handle{};
  std::memcpy(&handle, &shared, sizeof shared);
  return handle;
}

IpcHandle unpack(const auto &handle) {
  IpcHandle shared{};
  std::memcpy(&shared, &handle, sizeof shared);
  return shared;
}

IpcHandle exportMemory(Region &region) {
  if (!region.owner->memory.find(region.start)->isMapped)
    hone::fail(
        "the emulator cannot share a small allocation that was made while over a thousand others existed");
  if (!region.file)
    region.file = SharedFile::replacing({region.start, region.size});
  // The check of uninitialised reads would not see the other process's writes.
  region.owner->memory.noteWrite(region.start, region.size);
  return {region.file->exportName(), region.device, region.pool ? region.pool->identity->inode() : 0};
}

Region &importMemory(Context &context, const IpcHandle &shared, Kind kind,
                     std::shared_ptr<Pool> pool = nullptr) {
  const auto file = std::make_shared<SharedFile>(shared.file);
  const std::shared_ptr<std::byte> pages = file->map();
  return addressSpace().add({.start = pages.get(),
                             .size = file->size(),
                             .kind = kind,
                             .device = shared.device,
                             .owner = &context,
                             .pool = std::move(pool),
                             .file = file,
                             .backing = pages});
}

/// The memory that this process has opened, by its file's inode.
std::map<uint64_t, void *> &openedMemory() {
  static auto &opened = *new std::map<uint64_t, void *>;
  return opened;
}

} // namespace

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t *handle, void *pointer) {
  return runtimeCall([&](Context &) {
    Region *region = addressSpace().find(pointer);
    require(handle && region && region->kind == Kind::Device);
    *handle = handleOf<cudaIpcMemHandle_t>(exportMemory(*region));
  });
}

cudaError_t cudaIpcOpenMemHandle(void **pointer, cudaIpcMemHandle_t handle, unsigned flags) {
  return runtimeCall([&](Context &context) {
    const IpcHandle shared = unpack(handle);
    require(pointer && flags <= cudaIpcMemLazyEnablePeerAccess);
    require(shared.file.process != getpid(), cudaErrorDeviceUninitialized);
    Region *region = addressSpace().findStart(openedMemory()[shared.file.inode], {Kind::Imported});
    if (!region || region->owner != &context || region->file->inode() != shared.file.inode)
      region = &importMemory(context, shared, Kind::Imported);
    ++region->timesOpened;
    *pointer = openedMemory()[shared.file.inode] = region->start;
  });
}

cudaError_t cudaIpcCloseMemHandle(void *pointer) {
  return runtimeCall([&](Context &context) {
    scheduler().waitUntilIdle(context);
    Region &region = output(addressSpace().findStart(pointer, {Kind::Imported}));
    if (--region.timesOpened == 0) {
      openedMemory().erase(region.file->inode());
      addressSpace().release(region);
    }
  });
}

cudaError_t cudaIpcGetEventHandle(cudaIpcEventHandle_t *handle, cudaEvent_t event) {
  return runtimeCall([&](Context &) {
    output(handle) = handleOf<cudaIpcEventHandle_t>({.file = objects().events.at(event).exportName()});
  });
}

cudaError_t cudaIpcOpenEventHandle(cudaEvent_t *event, cudaIpcEventHandle_t handle) {
  return runtimeCall([&](Context &context) {
    const IpcHandle shared = unpack(handle);
    require(event != nullptr);
    require(shared.file.process != getpid(), cudaErrorDeviceUninitialized);
    *event = objects().events.add<cudaEvent_t>(std::make_shared<Event>(context, shared.file));
  });
}

cudaError_t cudaMemPoolExportToShareableHandle(void *descriptor, cudaMemPool_t handle,
                                               cudaMemAllocationHandleType type, unsigned flags) {
  return runtimeCall([&](Context &) {
    Pool &pool = Pool::all().at(handle);
    require(descriptor && flags == 0 && pool.isShareable() && type == pool.properties.handleTypes &&
            !pool.isImported);
    if (!pool.identity) {
      pool.identity = std::make_shared<SharedFile>(sizeof pool.properties);
      std::memcpy(pool.identity->map().get(), &pool.properties, sizeof pool.properties);
    }
    *static_cast<int *>(descriptor) = pool.identity->exportDescriptor();
  });
}

cudaError_t cudaMemPoolImportFromShareableHandle(cudaMemPool_t *handle, void *descriptor,
                                                 cudaMemAllocationHandleType type, unsigned flags) {
  return runtimeCall([&](Context &) {
    require(handle && flags == 0 && type == cudaMemHandleTypePosixFileDescriptor);
    const auto identity =
        SharedFile::fromDescriptor(static_cast<int>(reinterpret_cast<intptr_t>(descriptor)));
    cudaMemPoolProps properties{};
    require(identity->size() == sizeof properties);
    std::memcpy(&properties, identity->map().get(), sizeof properties);
    const auto pool = std::make_shared<Pool>(properties);
    pool->identity = identity;
    pool->isImported = true;
    *handle = Pool::all().add<cudaMemPool_t>(pool);
  });
}

cudaError_t cudaMemPoolExportPointer(cudaMemPoolPtrExportData *data, void *pointer) {
  return runtimeCall([&](Context &) {
    Region *region = addressSpace().findStart(pointer, {Kind::Pooled});
    require(data && region && region->isInOwner && region->pool->identity);
    *data = handleOf<cudaMemPoolPtrExportData>(exportMemory(*region));
  });
}

cudaError_t cudaMemPoolImportPointer(void **pointer, cudaMemPool_t handle, cudaMemPoolPtrExportData *data) {
  return runtimeCall([&](Context &context) {
    const std::shared_ptr<Pool> &pool = Pool::all().share(handle);
    const IpcHandle shared = unpack(output(data));
    require(pointer && pool->isImported && shared.pool == pool->identity->inode());
    *pointer = importMemory(context, shared, Kind::Pooled, pool).start;
  });
}
