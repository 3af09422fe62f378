// The driver's calls that allocate, copy, fill or ask about linear memory.

#include "emulator/api/core/address_space.h"
#include "emulator/api/core/copying.h"
#include "emulator/api/core/pool.h"
#include "emulator/api/driver/driver_call.h"
#include "support/error.h"

namespace hone::emulator {
namespace {

using Kind = Region::Kind;

CUresult allocate(CUdeviceptr *address, size_t size) {
  return viaRuntime([&] { return size == 0 ? cudaErrorInvalidValue : cudaMalloc(Converted{address}, size); });
}

CUresult allocatePitched(CUdeviceptr *address, size_t *pitch, size_t width, size_t height,
                         unsigned elementBytes) {
  const bool isValid =
      width != 0 && height != 0 && (elementBytes == 4 || elementBytes == 8 || elementBytes == 16);
  return viaRuntime([&] {
    return isValid ? cudaMallocPitch(Converted{address}, pitch, width, height) : cudaErrorInvalidValue;
  });
}

CUresult getAddressRange(CUdeviceptr *start, size_t *size, CUdeviceptr address) {
  return driverCall([&](Context &) {
    const Region *region = addressSpace().find(pointerTo(address));
    require(region != nullptr, cudaErrorSymbolNotFound);
    giveIfWanted(start, region->address());
    giveIfWanted(size, region->size);
  });
}

template <cudaMemcpyKind Direction, class To, class From>
CUresult copyIn(To to, From from, size_t size, CUstream stream) {
  return viaRuntime([&] { return cudaMemcpyAsync(Converted{to}, Converted{from}, size, Direction, stream); });
}

template <cudaMemcpyKind Direction, class To, class From> CUresult copyNow(To to, From from, size_t size) {
  return viaRuntime([&] { return cudaMemcpy(Converted{to}, Converted{from}, size, Direction); });
}

constexpr auto toDevice = copyNow<cudaMemcpyHostToDevice, CUdeviceptr, const void *>;
constexpr auto toHost = copyNow<cudaMemcpyDeviceToHost, void *, CUdeviceptr>;
constexpr auto withinDevice = copyNow<cudaMemcpyDeviceToDevice, CUdeviceptr, CUdeviceptr>;
constexpr auto anywhere = copyNow<cudaMemcpyDefault, CUdeviceptr, CUdeviceptr>;
constexpr auto toDeviceIn = copyIn<cudaMemcpyHostToDevice, CUdeviceptr, const void *>;
constexpr auto toHostIn = copyIn<cudaMemcpyDeviceToHost, void *, CUdeviceptr>;
constexpr auto withinDeviceIn = copyIn<cudaMemcpyDeviceToDevice, CUdeviceptr, CUdeviceptr>;
constexpr auto anywhereIn = copyIn<cudaMemcpyDefault, CUdeviceptr, CUdeviceptr>;

CUresult copyBetween(CUdeviceptr to, CUcontext toContext, CUdeviceptr from, CUcontext fromContext,
                     size_t size, Timing timing) {
  return driverCall([&](Context &context) {
    submitBetween(context, ContextHandle::at(toContext), ContextHandle::at(fromContext),
                  copyOf(pointerTo(to), pointerTo(from), size, cudaMemcpyDeviceToDevice), timing);
  });
}

CUresult copyPeerNow(CUdeviceptr to, CUcontext toContext, CUdeviceptr from, CUcontext fromContext,
                     size_t size) {
  return copyBetween(to, toContext, from, fromContext, size, synchronous);
}

CUresult copyPeerIn(CUdeviceptr to, CUcontext toContext, CUdeviceptr from, CUcontext fromContext, size_t size,
                    CUstream stream) {
  return copyBetween(to, toContext, from, fromContext, size, stream);
}

template <class Element>
CUresult fill(CUdeviceptr to, size_t pitch, Element value, size_t width, size_t height, Timing timing) {
  return driverCall([&](Context &context) {
    submit(context, fillOf({pointerTo(to), pitch, value, sizeof value, width, height}), timing);
  });
}

template <class Element> CUresult fillNow(CUdeviceptr to, Element value, size_t count) {
  return fill(to, 0, value, count, 1, synchronous);
}

template <class Element> CUresult fillIn(CUdeviceptr to, Element value, size_t count, CUstream stream) {
  return fill(to, 0, value, count, 1, stream);
}

template <class Element>
CUresult fillRowsNow(CUdeviceptr to, size_t pitch, Element value, size_t width, size_t height) {
  return fill(to, pitch, value, width, height, synchronous);
}

template <class Element>
CUresult fillRowsIn(CUdeviceptr to, size_t pitch, Element value, size_t width, size_t height,
                    CUstream stream) {
  return fill(to, pitch, value, width, height, stream);
}

/// `region` is empty for an unknown pointer, whose attributes are all 0.
void describePointer(const Region &region, CUdeviceptr address, CUpointer_attribute attribute, void *value) {
  const auto give = [&]<class T>(T known) { output(static_cast<T *>(value)) = region.start ? known : T{}; };
  const Context *context = thisThread.context ? thisThread.context->live.get() : nullptr;
  const bool isAccessible = context && region.isAccessibleTo(*context);
  switch (attribute) {
  case CU_POINTER_ATTRIBUTE_CONTEXT:
    return give(region.owner && !region.pool ? &region.owner->handle : nullptr);
  case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
    return give(unsigned{region.isOnHost() ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE});
  case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
    return give(isAccessible ? address : 0);
  case CU_POINTER_ATTRIBUTE_HOST_POINTER:
    return give(region.isOnHost() || region.isManaged() ? address : 0);
  case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    return give(region.id);
  case CU_POINTER_ATTRIBUTE_IS_MANAGED:
    return give(region.isManaged());
  case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
    return give(region.device);
  case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
    return give(region.kind == Kind::Device);
  case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
  case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR:
    return give(CUdeviceptr{region.address()});
  case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
  case CU_POINTER_ATTRIBUTE_MAPPING_SIZE:
    return give(region.size);
  case CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID:
    return give(region.kind == Kind::Mapped ? reinterpret_cast<uint64_t>(region.backing.get()) : region.id);
  case CU_POINTER_ATTRIBUTE_MAPPED:
    return give(true);
  case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
    return give(isAccessible ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE
                             : CU_POINTER_ATTRIBUTE_ACCESS_FLAG_NONE);
  case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
    return give(region.pool.get());
  default:
    fail("the emulator does not support attribute {} of cuPointerGetAttributes", fmt::underlying(attribute));
  }
}

CUresult getPointerAttributes(unsigned count, CUpointer_attribute *attributes, void **values,
                              CUdeviceptr address) {
  return driverQuery([&] {
    require(attributes && values);
    const Region unknown;
    const Region *region = addressSpace().find(pointerTo(address));
    for (unsigned index = 0; index < count; ++index)
      describePointer(region ? *region : unknown, address, attributes[index], values[index]);
  });
}

CUresult getPointerAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr address) {
  return driverQuery(
      [&] { describePointer(output(addressSpace().find(pointerTo(address))), address, attribute, value); });
}

CUresult exportPool(void *handle, CUmemoryPool pool, CUmemAllocationHandleType type,
                    unsigned long long flags) {
  return viaRuntime([&] { return cudaMemPoolExportToShareableHandle(handle, pool, Converted{type}, flags); });
}

CUresult importPool(CUmemoryPool *pool, void *handle, CUmemAllocationHandleType type,
                    unsigned long long flags) {
  return viaRuntime(
      [&] { return cudaMemPoolImportFromShareableHandle(pool, handle, Converted{type}, flags); });
}

} // namespace

EntryPoints memoryEntryPoints() {
  return {DRIVER_CALL(cuMemAlloc, allocate),
          DRIVER_CALL(cuMemAllocPitch, allocatePitched),
          SAME_CALL(cuMemAllocManaged, cudaMallocManaged),
          SAME_CALL(cuMemAllocHost, cudaMallocHost),
          SAME_CALL(cuMemHostAlloc, cudaHostAlloc),
          SAME_CALL(cuMemFree, cudaFree),
          SAME_CALL(cuMemFreeHost, cudaFreeHost),
          SAME_CALL(cuMemHostRegister, cudaHostRegister),
          SAME_CALL(cuMemHostUnregister, cudaHostUnregister),
          SAME_CALL(cuMemHostGetDevicePointer, cudaHostGetDevicePointer),
          SAME_CALL(cuMemHostGetFlags, cudaHostGetFlags),
          SAME_CALL(cuMemGetInfo, cudaMemGetInfo),
          DRIVER_CALL(cuMemGetAddressRange, getAddressRange),
          SAME_CALL(cuMemAdvise, cudaMemAdvise, 12020),
          SAME_CALL(cuMemPrefetchAsync, cudaMemPrefetchAsync, 12020),
          SAME_CALL(cuMemRangeGetAttribute, cudaMemRangeGetAttribute),
          SAME_CALL(cuMemRangeGetAttributes, cudaMemRangeGetAttributes),
          SAME_CALL(cuMemAllocAsync, cudaMallocAsync),
          SAME_CALL(cuMemAllocFromPoolAsync, cudaMallocFromPoolAsync),
          SAME_CALL(cuMemFreeAsync, cudaFreeAsync),
          SAME_CALL(cuDeviceGetDefaultMemPool, cudaDeviceGetDefaultMemPool),
          SAME_CALL(cuDeviceGetMemPool, cudaDeviceGetMemPool),
          SAME_CALL(cuDeviceSetMemPool, cudaDeviceSetMemPool),
          SAME_CALL(cuMemPoolCreate, cudaMemPoolCreate),
          SAME_CALL(cuMemPoolDestroy, cudaMemPoolDestroy),
          SAME_CALL(cuMemPoolGetAttribute, cudaMemPoolGetAttribute),
          SAME_CALL(cuMemPoolSetAttribute, cudaMemPoolSetAttribute),
          SAME_CALL(cuMemPoolGetAccess, cudaMemPoolGetAccess),
          SAME_CALL(cuMemPoolSetAccess, cudaMemPoolSetAccess),
          SAME_CALL(cuMemPoolTrimTo, cudaMemPoolTrimTo),
          SAME_CALL(cuMemPoolExportPointer, cudaMemPoolExportPointer),
          SAME_CALL(cuMemPoolImportPointer, cudaMemPoolImportPointer),
          DRIVER_CALL(cuMemPoolExportToShareableHandle, exportPool),
          DRIVER_CALL(cuMemPoolImportFromShareableHandle, importPool),
          SAME_CALL(cuMemGetDefaultMemPool, cudaMemGetDefaultMemPool),
          SAME_CALL(cuMemGetMemPool, cudaMemGetMemPool),
          SAME_CALL(cuMemSetMemPool, cudaMemSetMemPool),
          SAME_CALL(cuMemcpyBatchAsync, cudaMemcpyBatchAsync, 13000),
          SAME_CALL(cuIpcGetMemHandle, cudaIpcGetMemHandle),
          SAME_CALL(cuIpcOpenMemHandle, cudaIpcOpenMemHandle),
          SAME_CALL(cuIpcCloseMemHandle, cudaIpcCloseMemHandle),
          DRIVER_CALL(cuMemcpy, anywhere),
          DRIVER_CALL(cuMemcpyHtoD, toDevice),
          DRIVER_CALL(cuMemcpyDtoH, toHost),
          DRIVER_CALL(cuMemcpyDtoD, withinDevice),
          DRIVER_CALL(cuMemcpyPeer, copyPeerNow),
          DRIVER_CALL(cuMemcpyAsync, anywhereIn),
          DRIVER_CALL(cuMemcpyHtoDAsync, toDeviceIn),
          DRIVER_CALL(cuMemcpyDtoHAsync, toHostIn),
          DRIVER_CALL(cuMemcpyDtoDAsync, withinDeviceIn),
          DRIVER_CALL(cuMemcpyPeerAsync, copyPeerIn),
          DRIVER_CALL(cuMemsetD8, fillNow<uint8_t>),
          DRIVER_CALL(cuMemsetD16, fillNow<uint16_t>),
          DRIVER_CALL(cuMemsetD32, fillNow<uint32_t>),
          DRIVER_CALL(cuMemsetD8Async, fillIn<uint8_t>),
          DRIVER_CALL(cuMemsetD16Async, fillIn<uint16_t>),
          DRIVER_CALL(cuMemsetD32Async, fillIn<uint32_t>),
          DRIVER_CALL(cuMemsetD2D8, fillRowsNow<uint8_t>),
          DRIVER_CALL(cuMemsetD2D16, fillRowsNow<uint16_t>),
          DRIVER_CALL(cuMemsetD2D32, fillRowsNow<uint32_t>),
          DRIVER_CALL(cuMemsetD2D8Async, fillRowsIn<uint8_t>),
          DRIVER_CALL(cuMemsetD2D16Async, fillRowsIn<uint16_t>),
          DRIVER_CALL(cuMemsetD2D32Async, fillRowsIn<uint32_t>),
          DRIVER_CALL(cuPointerGetAttribute, getPointerAttribute),
          DRIVER_CALL(cuPointerGetAttributes, getPointerAttributes)};
}

} // namespace hone::emulator
