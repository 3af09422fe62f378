// The runtime's calls that allocate memory or ask about it. Pools are in pool_calls.cpp.

#include "emulator/api/core/call.h"
#include "emulator/api/core/graph_memory.h"
#include "emulator/api/core/registry.h"
#include "support/arithmetic.h"
#include "support/pages.h"

using namespace hone::emulator;

namespace {

using Kind = Region::Kind;

constexpr size_t pitchAlignment = 512;

void allocate(Context &context, void **pointer, size_t size, Kind kind, unsigned flags = 0) {
  output(pointer) = nullptr;
  Capture::requireSafeToCall();
  if (size == 0)
    return;
  Region &region = addressSpace().allocate(context, size, kind);
  region.flags = flags;
  *pointer = region.start;
}

void allocatePitched(Context &context, void **pointer, size_t &pitch, size_t width, size_t rows) {
  pitch = hone::roundUp(width, pitchAlignment);
  size_t size = 0;
  require(pitch >= width && !__builtin_mul_overflow(pitch, rows, &size), cudaErrorMemoryAllocation);
  allocate(context, pointer, size, Kind::Device);
}

/// As on a GPU, it waits for the work that might use the memory, unless that comes from a pool.
void release(Context &context, void *pointer, std::initializer_list<Kind> kinds,
             cudaError_t otherwise = cudaErrorInvalidValue) {
  Capture::requireSafeToCall();
  const auto find = [&]() -> Region & {
    Region *region = addressSpace().findStart(pointer, kinds);
    require(region && !region->isBeingFreed, otherwise);
    return *region;
  };
  if (pointer && !find().pool) {
    const std::shared_ptr<Context> owner = find().owner->shared_from_this();
    scheduler().waitUntilIdle(*owner);
    scheduler().waitUntilIdle(context);
    context.requireHealthy();
  }
  context.flushPrinted();
  if (pointer)
    addressSpace().release(find());
}

const Region &hostRegionAt(const void *pointer) {
  const Region *region = addressSpace().find(pointer);
  require(region && region->isOnHost());
  return *region;
}

} // namespace

cudaError_t cudaMalloc(void **pointer, size_t size) {
  return runtimeCall([&](Context &context) { allocate(context, pointer, size, Kind::Device); });
}

cudaError_t cudaMallocManaged(void **pointer, size_t size, unsigned flags) {
  return runtimeCall([&](Context &context) {
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
    allocate(context, pointer, size, Kind::Managed, flags);
  });
}

cudaError_t cudaHostAlloc(void **pointer, size_t size, unsigned flags) {
  return runtimeCall([&](Context &context) {
    require((flags & ~(cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined)) == 0);
    allocate(context, pointer, size, Kind::Pinned, flags);
  });
}

cudaError_t cudaMallocHost(void **pointer, size_t size) {
  return cudaHostAlloc(pointer, size, cudaHostAllocDefault);
}

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height) {
  return runtimeCall(
      [&](Context &context) { allocatePitched(context, pointer, output(pitch), width, height); });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr *pointer, cudaExtent extent) {
  return runtimeCall([&](Context &context) {
    output(pointer) = {.xsize = extent.width, .ysize = extent.height};
    size_t rows = 0;
    require(!__builtin_mul_overflow(extent.height, extent.depth, &rows), cudaErrorMemoryAllocation);
    allocatePitched(context, &pointer->ptr, pointer->pitch, extent.width, rows);
  });
}

cudaError_t cudaFree(void *pointer) {
  return runtimeCall([&](Context &context) {
    const std::shared_ptr<GraphAllocation> ofGraph = GraphAllocation::at(pointer);
    if (!ofGraph)
      return release(context, pointer, {Kind::Device, Kind::Pooled, Kind::Managed});
    Capture::requireSafeToCall();
    scheduler().waitUntilIdle(context);
    require(ofGraph->isOutstanding());
    enqueue(context, FreeWork{ofGraph}, {});
    scheduler().runSubmitted();
  });
}

cudaError_t cudaFreeHost(void *pointer) {
  return runtimeCall([&](Context &context) { release(context, pointer, {Kind::Pinned}); });
}

cudaError_t cudaHostRegister(void *pointer, size_t size, unsigned flags) {
  return runtimeCall([&](Context &context) {
    constexpr unsigned known = cudaHostRegisterPortable | cudaHostRegisterMapped | cudaHostRegisterIoMemory |
                               cudaHostRegisterReadOnly;
    require(pointer && size != 0 && size <= ~reinterpret_cast<uintptr_t>(pointer) && (flags & ~known) == 0);
    require((flags & cudaHostRegisterReadOnly) == 0, cudaErrorNotSupported);
    Capture::requireSafeToCall();
    const Region *existing = addressSpace().find(pointer);
    require(!existing || existing->kind == Kind::Registered);
    require(!addressSpace().overlaps(pointer, size), cudaErrorHostMemoryAlreadyRegistered);
    require(hone::pagesExist(pointer, size));
    addressSpace().add({.start = static_cast<std::byte *>(pointer),
                        .size = size,
                        .kind = Kind::Registered,
                        .device = context.device,
                        .owner = &context,
                        .flags = flags});
  });
}

cudaError_t cudaHostUnregister(void *pointer) {
  return runtimeCall([&](Context &context) {
    require(pointer != nullptr);
    release(context, pointer, {Kind::Registered}, cudaErrorHostMemoryNotRegistered);
  });
}

cudaError_t cudaHostGetDevicePointer(void **onDevice, void *onHost, unsigned flags) {
  return runtimeCall([&](Context &) {
    require(flags == 0);
    hostRegionAt(onHost);
    output(onDevice) = onHost;
  });
}

cudaError_t cudaHostGetFlags(unsigned *flags, void *pointer) {
  return runtimeCall([&](Context &) { output(flags) = hostRegionAt(pointer).flags | cudaHostAllocMapped; });
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
  return runtimeCall([&](Context &context) {
    giveIfWanted(free, addressSpace().freeBytes(context.device));
    giveIfWanted(total, emulatedDevice().memoryBytes);
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *pointer) {
  return runtimeCall([&](Context &context) {
    void *address = const_cast<void *>(pointer);
    const Region *region = addressSpace().find(pointer);
    const cudaMemoryType type = !region               ? cudaMemoryTypeUnregistered
                                : region->isManaged() ? cudaMemoryTypeManaged
                                : region->isOnHost()  ? cudaMemoryTypeHost
                                                      : cudaMemoryTypeDevice;
    output(attributes) = {.type = type,
                          .device = region ? region->device : cudaInvalidDeviceId,
                          .devicePointer = region && region->isAccessibleTo(context) ? address : nullptr,
                          .hostPointer = type == cudaMemoryTypeDevice ? nullptr : address};
  });
}

cudaError_t cudaGetSymbolAddress(void **pointer, const void *symbol) {
  return runtimeCall([&](Context &context) {
    output(pointer) = Registry::instance().variable(context, symbol).data();
    // Naming it makes it a region, which peers can use.
    addressSpace().find(*pointer);
  });
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol) {
  return runtimeCall(
      [&](Context &context) { output(size) = Registry::instance().variable(context, symbol).size(); });
}
