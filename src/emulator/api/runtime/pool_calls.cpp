// The runtime's calls for stream-ordered memory: pools, and what graphs allocate.

#include "emulator/api/core/call.h"
#include "emulator/api/core/graph_memory.h"

using namespace hone::emulator;

namespace {

using Kind = Region::Kind;

cudaMemPool_t handleOf(const std::shared_ptr<Pool> &pool) {
  return reinterpret_cast<cudaMemPool_t>(pool.get());
}

cudaError_t withPool(cudaMemPool_t handle, const auto &action) {
  return runtimeCall([&](Context &) { action(Pool::all().at(handle)); });
}

void allocate(void **pointer, size_t size, const std::shared_ptr<Pool> &pool, Stream &stream) {
  output(pointer) = nullptr;
  if (!stream.capture)
    stream.requireNotCapturing();
  if (size == 0)
    return;
  if (!stream.capture) {
    pool->requireRoom(size);
    *pointer = addressSpace().allocate(stream.context, size, Kind::Pooled, pool).start;
    return;
  }
  // The node takes the pool's place and the devices that may use it.
  std::vector<cudaMemAccessDesc> descriptors;
  for (int device = 0; device < deviceCount(); ++device)
    if (pool->access[device])
      descriptors.push_back({{cudaMemLocationTypeDevice, device}, cudaMemAccessFlagsProtReadWrite});
  const std::shared_ptr<GraphAllocation> allocation = GraphAllocation::create(
      {{.allocType = cudaMemAllocationTypePinned, .location = pool->properties.location},
       descriptors.data(),
       descriptors.size(),
       size,
       nullptr});
  stream.submit(AllocationWork{allocation});
  *pointer = allocation->parameters().dptr;
}

void release(void *pointer, Stream &stream) {
  if (const std::shared_ptr<GraphAllocation> allocation = GraphAllocation::at(pointer)) {
    if (stream.capture)
      allocation->noteFreeNodeIn(*stream.capture->graph);
    else
      require(allocation->isOutstanding());
    stream.submit(FreeWork{allocation});
    return;
  }
  Region *region = addressSpace().findStart(pointer, {Kind::Device, Kind::Pooled});
  require(region && !region->isBeingFreed && !stream.capture);
  stream.requireNotCapturing();
  region->isBeingFreed = true;
  // The reset of another device may release it first.
  stream.submitTask(atOnce([pointer, id = region->id] {
                      if (const Region *freed = addressSpace().find(pointer); freed && freed->id == id)
                        addressSpace().release(*freed);
                    }),
                    true);
}

/// A high-water mark can only be reset, which the program asks for with 0.
void resetMark(uint64_t &mark, uint64_t present, const void *value) {
  require(output(static_cast<const uint64_t *>(value)) == 0);
  mark = present;
}

int deviceOfPinned(const cudaMemLocation *location, cudaMemAllocationType type) {
  return Pool({.allocType = type, .location = output(location)}).device();
}

} // namespace

cudaError_t cudaMallocAsync(void **pointer, size_t size, cudaStream_t handle) {
  return runtimeCall([&](Context &context) {
    Stream &stream = Stream::at(context, handle);
    allocate(pointer, size, Pool::currentOf(stream.context.device), stream);
  });
}

cudaError_t cudaMallocFromPoolAsync(void **pointer, size_t size, cudaMemPool_t pool, cudaStream_t stream) {
  return runtimeCall([&](Context &context) {
    allocate(pointer, size, Pool::all().share(pool), Stream::at(context, stream));
  });
}

cudaError_t cudaFreeAsync(void *pointer, cudaStream_t handle) {
  return runtimeCall([&](Context &context) {
    Stream &stream = Stream::at(context, handle);
    if (pointer)
      release(pointer, stream);
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const cudaMemPoolProps *properties) {
  return runtimeCall([&](Context &) {
    require(pool != nullptr);
    *pool = Pool::all().add<cudaMemPool_t>(std::make_shared<Pool>(output(properties)));
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t handle) {
  return withPool(handle, [&](Pool &pool) {
    require(&pool != Pool::defaultOf(pool.device()).get());
    if (std::shared_ptr<Pool> &current = Pool::currentOf(pool.device()); current.get() == &pool)
      current = Pool::defaultOf(pool.device());
    Pool::all().remove(handle);
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device) {
  return runtimeCall([&](Context &) { output(pool) = handleOf(Pool::defaultOf(device)); });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *pool, int device) {
  return runtimeCall([&](Context &) { output(pool) = handleOf(Pool::currentOf(device)); });
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t handle) {
  return withPool(handle, [&](Pool &pool) {
    requireDevice(device);
    require(pool.device() == device && !pool.isImported);
    Pool::currentOf(device) = Pool::all().share(handle);
  });
}

cudaError_t cudaMemGetDefaultMemPool(cudaMemPool_t *pool, cudaMemLocation *location,
                                     cudaMemAllocationType type) {
  return runtimeCall(
      [&](Context &) { output(pool) = handleOf(Pool::defaultOf(deviceOfPinned(location, type))); });
}

cudaError_t cudaMemGetMemPool(cudaMemPool_t *pool, cudaMemLocation *location, cudaMemAllocationType type) {
  return runtimeCall(
      [&](Context &) { output(pool) = handleOf(Pool::currentOf(deviceOfPinned(location, type))); });
}

cudaError_t cudaMemSetMemPool(cudaMemLocation *location, cudaMemAllocationType type, cudaMemPool_t pool) {
  int device = 0;
  const cudaError_t status = deviceQuery([&] { device = deviceOfPinned(location, type); });
  return status == cudaSuccess ? cudaDeviceSetMemPool(device, pool) : status;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void *value) {
  return withPool(handle, [&](Pool &pool) {
    switch (attribute) {
    case cudaMemPoolAttrReleaseThreshold:
      pool.releaseThreshold = output(static_cast<uint64_t *>(value));
      return;
    case cudaMemPoolAttrReservedMemHigh:
      return resetMark(pool.use.reservedHigh, pool.use.reserved, value);
    case cudaMemPoolAttrUsedMemHigh:
      return resetMark(pool.use.usedHigh, pool.use.used, value);
    default:
      require(pool.reusePolicies.contains(attribute));
      pool.reusePolicies[attribute] = output(static_cast<int *>(value)) != 0;
    }
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t handle, cudaMemPoolAttr attribute, void *value) {
  return withPool(handle, [&](Pool &pool) {
    if (pool.reusePolicies.contains(attribute)) {
      output(static_cast<int *>(value)) = pool.reusePolicies[attribute];
      return;
    }
    const std::map<cudaMemPoolAttr, uint64_t> sizes{{cudaMemPoolAttrReleaseThreshold, pool.releaseThreshold},
                                                    {cudaMemPoolAttrReservedMemCurrent, pool.use.reserved},
                                                    {cudaMemPoolAttrReservedMemHigh, pool.use.reservedHigh},
                                                    {cudaMemPoolAttrUsedMemCurrent, pool.use.used},
                                                    {cudaMemPoolAttrUsedMemHigh, pool.use.usedHigh}};
    require(sizes.contains(attribute));
    output(static_cast<uint64_t *>(value)) = sizes.at(attribute);
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t handle, size_t bytes) {
  return withPool(handle, [&](Pool &pool) { pool.use.trimTo(bytes); });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t handle, const cudaMemAccessDesc *descriptors, size_t count) {
  return withPool(handle, [&](Pool &pool) {
    pool.access = withAccess(pool.access, pool.device(), {descriptors, count});
    addressSpace().updateAccess();
  });
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags *flags, cudaMemPool_t handle, cudaMemLocation *location) {
  return withPool(handle, [&](Pool &pool) {
    output(flags) = pool.access[deviceAt(output(location))] ? cudaMemAccessFlagsProtReadWrite
                                                            : cudaMemAccessFlagsProtNone;
  });
}

cudaError_t cudaDeviceGraphMemTrim(int device) {
  return runtimeCall([&](Context &) { GraphAllocation::useOn(device).trimTo(0); });
}

cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void *value) {
  return runtimeCall([&](Context &) {
    const MemoryUse &use = GraphAllocation::useOn(device);
    // Memory stays associated with graphs after it has been freed, until it is trimmed.
    const bool isPresent =
        attribute == cudaGraphMemAttrUsedMemCurrent || attribute == cudaGraphMemAttrReservedMemCurrent;
    require(isPresent || attribute == cudaGraphMemAttrUsedMemHigh ||
            attribute == cudaGraphMemAttrReservedMemHigh);
    output(static_cast<uint64_t *>(value)) = isPresent ? use.reserved : use.reservedHigh;
  });
}

cudaError_t cudaDeviceSetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void *value) {
  return runtimeCall([&](Context &) {
    MemoryUse &use = GraphAllocation::useOn(device);
    require(attribute == cudaGraphMemAttrUsedMemHigh || attribute == cudaGraphMemAttrReservedMemHigh);
    resetMark(use.reservedHigh, use.reserved, value);
  });
}
