// The runtime's calls that allocate memory or ask about it.

#include "emulator/api/call.h"
#include "emulator/api/device.h"
#include "emulator/api/registry.h"
#include "support/arithmetic.h"

using namespace hone::emulator;

namespace {

using Kind = Allocation::Kind;

constexpr size_t pitchAlignment = 512;

size_t freeBytes(const Context &context) {
  return emulatedDevice().memoryBytes -
         std::min(context.memory.deviceBytesInUse(), emulatedDevice().memoryBytes);
}

void allocate(Context &context, void **pointer, size_t size, Kind kind) {
  output(pointer) = nullptr;
  require(size <= freeBytes(context), cudaErrorMemoryAllocation);
  if (size != 0)
    *pointer = context.memory.allocate(size, kind).start;
}

cudaError_t allocateNow(void **pointer, size_t size, Kind kind) {
  return runtimeCall([&](Context &context) {
    context.streams.requireSafeToCall();
    allocate(context, pointer, size, kind);
  });
}

void release(Context &context, void *pointer, std::initializer_list<Kind> kinds,
             cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!pointer)
    return;
  const Allocation *allocation = context.memory.find(pointer);
  require(allocation && allocation->start == pointer && std::ranges::count(kinds, allocation->kind) != 0,
          otherwise);
  context.memory.release(pointer);
}

cudaError_t releaseNow(void *pointer, std::initializer_list<Kind> kinds,
                       cudaError_t otherwise = cudaErrorInvalidValue) {
  return runtimeCall([&](Context &context) {
    context.streams.requireSafeToCall();
    context.flushPrinted();
    release(context, pointer, kinds, otherwise);
  });
}

/// Advice on where managed memory should be. It is always where both sides can reach it.
cudaError_t acceptAdvice(const void *pointer, size_t size) {
  return runtimeCall([&](Context &context) {
    const Allocation *allocation = context.memory.find(pointer);
    require(allocation && allocation->kind == Kind::Managed &&
            allocation->contains(reinterpret_cast<uint64_t>(pointer), size));
  });
}

void requirePool(Context &context, cudaMemPool_t pool) { require(pool == context.defaultPool()); }

} // namespace

cudaError_t cudaMalloc(void **pointer, size_t size) { return allocateNow(pointer, size, Kind::Device); }
cudaError_t cudaMallocManaged(void **pointer, size_t size, unsigned) {
  return allocateNow(pointer, size, Kind::Managed);
}
cudaError_t cudaMallocHost(void **pointer, size_t size) { return allocateNow(pointer, size, Kind::Pinned); }
cudaError_t cudaHostAlloc(void **pointer, size_t size, unsigned) { return cudaMallocHost(pointer, size); }

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height) {
  return runtimeCall([&](Context &context) {
    context.streams.requireSafeToCall();
    output(pitch) = hone::roundUp(width, pitchAlignment);
    size_t size = 0;
    require(*pitch >= width && !__builtin_mul_overflow(*pitch, height, &size), cudaErrorMemoryAllocation);
    allocate(context, pointer, size, Kind::Device);
  });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr *pointer, cudaExtent extent) {
  if (!pointer)
    return thisThread.lastError = cudaErrorInvalidValue;
  *pointer = {.xsize = extent.width, .ysize = extent.height};
  return cudaMallocPitch(&pointer->ptr, &pointer->pitch, extent.width, extent.height * extent.depth);
}

cudaError_t cudaFree(void *pointer) {
  return releaseNow(pointer, {Kind::Device, Kind::Pooled, Kind::Managed});
}
cudaError_t cudaFreeHost(void *pointer) { return releaseNow(pointer, {Kind::Pinned}); }

// Under capture, the memory is the graph's for every launch, so it is allocated at once and never freed.

cudaError_t cudaMallocAsync(void **pointer, size_t size, cudaStream_t stream) {
  return runtimeCall([&](Context &context) {
    context.streams.captureStatus(stream);
    allocate(context, pointer, size, Kind::Pooled);
  });
}

cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream) {
  return runtimeCall([&](Context &context) {
    if (context.streams.captureStatus(stream) == cudaStreamCaptureStatusNone)
      release(context, pointer, {Kind::Device, Kind::Pooled});
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device) {
  return runtimeCall([&](Context &context) {
    require(device == 0, cudaErrorInvalidDevice);
    output(pool) = context.defaultPool();
  });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *pool, int device) {
  return cudaDeviceGetDefaultMemPool(pool, device);
}

// The pool keeps no freed memory, so its policies and trimming have nothing to act on.

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr, void *value) {
  return runtimeCall([&](Context &context) {
    requirePool(context, pool);
    require(value != nullptr);
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t) {
  return runtimeCall([&](Context &context) { requirePool(context, pool); });
}

cudaError_t cudaHostRegister(void *pointer, size_t size, unsigned) {
  return runtimeCall([&](Context &context) {
    require(pointer && size != 0);
    require(context.memory.registerRange(pointer, size), cudaErrorHostMemoryAlreadyRegistered);
  });
}

cudaError_t cudaHostUnregister(void *pointer) {
  return releaseNow(pointer, {Kind::Registered}, cudaErrorHostMemoryNotRegistered);
}

cudaError_t cudaHostGetDevicePointer(void **onDevice, void *onHost, unsigned) {
  return runtimeCall([&](Context &context) {
    const Allocation *allocation = context.memory.find(onHost);
    require(allocation && allocation->isOnHost());
    output(onDevice) = onHost;
  });
}

cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t size, cudaMemLocation, unsigned, cudaStream_t) {
  return acceptAdvice(pointer, size);
}

cudaError_t cudaMemAdvise(const void *pointer, size_t size, cudaMemoryAdvise, cudaMemLocation) {
  return acceptAdvice(pointer, size);
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t, void *pointer, size_t size, unsigned) {
  return acceptAdvice(pointer, size);
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
  return runtimeCall([&](Context &context) {
    if (free)
      *free = freeBytes(context);
    if (total)
      *total = emulatedDevice().memoryBytes;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *pointer) {
  return runtimeCall([&](Context &context) {
    void *address = const_cast<void *>(pointer);
    const Allocation *allocation = context.memory.find(pointer);
    const cudaMemoryType type = !allocation                         ? cudaMemoryTypeUnregistered
                                : allocation->kind == Kind::Managed ? cudaMemoryTypeManaged
                                : allocation->isOnHost()            ? cudaMemoryTypeHost
                                                                    : cudaMemoryTypeDevice;
    output(attributes) = {.type = type,
                          .device = allocation ? 0 : cudaInvalidDeviceId,
                          .devicePointer = allocation ? address : nullptr,
                          .hostPointer = type == cudaMemoryTypeDevice ? nullptr : address};
  });
}

cudaError_t cudaGetSymbolAddress(void **pointer, const void *symbol) {
  return runtimeCall(
      [&](Context &context) { output(pointer) = Registry::instance().variable(context, symbol).data(); });
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol) {
  return runtimeCall(
      [&](Context &context) { output(size) = Registry::instance().variable(context, symbol).size(); });
}
