// The driver's calls for devices and contexts.

#include "emulator/api/core/device.h"
#include "emulator/api/driver/driver_call.h"

#include <cstring>

namespace hone::emulator {
namespace {

/// The contexts below a thread's current one. It has no destructor, as exit handlers run after those of
/// thread-local objects.
struct StackedContext {
  ContextHandle *context;
  StackedContext *below;
};
constinit thread_local StackedContext *contextStack = nullptr;

CUcontext handleOf(ContextHandle *context) { return reinterpret_cast<CUcontext>(context); }

void push(ContextHandle &context) {
  if (thisThread.context)
    contextStack = new StackedContext{thisThread.context, contextStack};
  thisThread.context = &context;
}

void pop() {
  const std::unique_ptr<StackedContext> top(contextStack);
  thisThread.context = top ? top->context : nullptr;
  contextStack = top ? top->below : nullptr;
}

/// Null stands for the current one.
Context &liveContext(CUcontext handle) {
  const std::shared_ptr<Context> context = handle ? ContextHandle::at(handle).live : driverContext();
  require(context != nullptr, cudaErrorContextIsDestroyed);
  return *context;
}

CUresult getDevice(CUdevice *device, int ordinal) {
  return driverQuery([&] {
    requireDevice(ordinal);
    output(device) = ordinal;
  });
}

CUresult getDeviceName(char *name, int size, CUdevice device) {
  return driverQuery([&] {
    require(name && size > 0);
    std::snprintf(name, size, "%s", deviceProperties(device).name);
  });
}

CUresult getDeviceUuid(CUuuid *uuid, CUdevice device) {
  return driverQuery([&] { output(uuid) = deviceProperties(device).uuid; });
}

CUresult getTotalMemory(size_t *bytes, CUdevice device) {
  return driverQuery([&] { output(bytes) = deviceProperties(device).totalGlobalMem; });
}

CUresult getComputeCapability(int *major, int *minor, CUdevice device) {
  return driverQuery([&] {
    output(major) = deviceProperties(device).major;
    output(minor) = deviceProperties(device).minor;
  });
}

CUresult getDeviceAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  return driverQuery([&] {
    const bool isOnlyTheDrivers =
        attribute == CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED ||
        attribute == CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED ||
        attribute == CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS ||
        attribute == CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR;
    output(value) = deviceAttribute(static_cast<cudaDeviceAttr>(attribute), device) | int{isOnlyTheDrivers};
  });
}

CUresult retainPrimary(CUcontext *context, CUdevice device) {
  return driverQuery([&] {
    ContextHandle &primary = ContextHandle::primary(device);
    output(context) = handleOf(&primary);
    primary.start();
    ++primary.retains;
  });
}

CUresult releasePrimary(CUdevice device) {
  return driverQuery([&] {
    ContextHandle &primary = ContextHandle::primary(device);
    require(primary.retains != 0, cudaErrorDeviceUninitialized);
    if (--primary.retains == 0 && !primary.isRetainedByRuntime)
      primary.stop();
  });
}

CUresult resetPrimary(CUdevice device) {
  return driverQuery([&] { ContextHandle::primary(device).stop(); });
}

CUresult setPrimaryFlags(CUdevice device, unsigned flags) {
  return driverQuery([&] {
    require((flags & ~CU_CTX_FLAGS_MASK) == 0);
    ContextHandle::primary(device).flags = flags;
  });
}

CUresult getPrimaryState(CUdevice device, unsigned *flags, int *isActive) {
  return driverQuery([&] {
    output(flags) = ContextHandle::primary(device).flags;
    output(isActive) = ContextHandle::primary(device).live != nullptr;
  });
}

CUresult createPlainContext(CUcontext *context, unsigned flags, CUdevice device) {
  return driverQuery([&] {
    require(context && (flags & ~CU_CTX_FLAGS_MASK) == 0);
    ContextHandle &created = ContextHandle::create(device, flags);
    created.start();
    push(created);
    *context = handleOf(&created);
  });
}

CUresult createContext(CUcontext *context, CUctxCreateParams *parameters, unsigned flags, CUdevice device) {
  if (parameters && (parameters->numExecAffinityParams != 0 || parameters->cigParams))
    return CUDA_ERROR_NOT_SUPPORTED;
  return createPlainContext(context, flags, device);
}

CUresult createContextWithAffinity(CUcontext *context, CUexecAffinityParam *affinities, int count,
                                   unsigned flags, CUdevice device) {
  CUctxCreateParams parameters{affinities, count, nullptr};
  return createContext(context, &parameters, flags, device);
}

CUresult destroyContext(CUcontext handle) {
  return driverQuery([&] {
    require(handle != nullptr);
    ContextHandle &context = liveContext(handle).handle;
    require(!context.isPrimary, cudaErrorDeviceUninitialized);
    context.stop();
    if (thisThread.context == &context)
      pop();
  });
}

CUresult pushContext(CUcontext context) {
  return driverQuery([&] {
    require(context != nullptr);
    push(ContextHandle::at(context));
  });
}

CUresult popContext(CUcontext *context) {
  return driverQuery([&] {
    require(thisThread.context != nullptr, cudaErrorDeviceUninitialized);
    giveIfWanted(context, handleOf(thisThread.context));
    pop();
  });
}

CUresult setCurrentContext(CUcontext context) {
  return driverQuery([&] {
    if (context)
      thisThread.context = &ContextHandle::at(context);
    else
      pop();
  });
}

// Hone's runtime makes the next two calls at every launch, so they avoid the lock.

CUresult getCurrentContext(CUcontext *context) {
  if (!thisThread.context)
    return driverQuery([&] { output(context) = nullptr; });
  giveIfWanted(context, handleOf(thisThread.context));
  return context ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult getContextId(CUcontext context, unsigned long long *id) {
  if (id && thisThread.context && (!context || context == handleOf(thisThread.context))) {
    *id = thisThread.context->id;
    return *id ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
  }
  return driverQuery([&] { output(id) = liveContext(context).handle.id; });
}

CUresult getDeviceOf(CUdevice *device, CUcontext context) {
  return driverQuery([&] { output(device) = liveContext(context).device; });
}

CUresult getCurrentDevice(CUdevice *device) { return getDeviceOf(device, nullptr); }

CUresult synchronize(CUcontext context) {
  return driverQuery([&] { liveContext(context).synchronize(); });
}

CUresult synchronizeCurrent() { return synchronize(nullptr); }

CUresult getApiVersion(CUcontext context, unsigned *version) {
  // The last version in which the structures of a context's calls changed.
  constexpr unsigned present = 3020;
  return driverQuery([&] {
    liveContext(context);
    output(version) = present;
  });
}

CUresult enablePeer(CUcontext peer, unsigned flags) {
  return driverCall([&](Context &context) {
    require(peer != nullptr, cudaErrorDeviceUninitialized);
    require(flags == 0);
    require(liveContext(peer).device != context.device, cudaErrorPeerAccessUnsupported);
    context.enablePeer(liveContext(peer));
  });
}

CUresult disablePeer(CUcontext peer) {
  return driverCall([&](Context &context) { context.disablePeer(ContextHandle::at(peer).live.get()); });
}

} // namespace

EntryPoints contextEntryPoints() {
  return {
      DRIVER_CALL(cuDeviceGet, getDevice),
      SAME_QUERY(cuDeviceGetCount, cudaGetDeviceCount),
      DRIVER_CALL(cuDeviceGetName, getDeviceName),
      DRIVER_CALL(cuDeviceGetUuid, getDeviceUuid),
      OTHER_CALL("cuDeviceGetUuid", "cuDeviceGetUuid", getDeviceUuid),
      DRIVER_CALL(cuDeviceTotalMem, getTotalMemory),
      DRIVER_CALL(cuDeviceComputeCapability, getComputeCapability),
      DRIVER_CALL(cuDeviceGetAttribute, getDeviceAttribute),
      SAME_QUERY(cuDeviceCanAccessPeer, cudaDeviceCanAccessPeer),
      SAME_QUERY(cuDeviceGetP2PAttribute, cudaDeviceGetP2PAttribute),
      SAME_QUERY(cuDeviceGetPCIBusId, cudaDeviceGetPCIBusId),
      SAME_QUERY(cuDeviceGetByPCIBusId, cudaDeviceGetByPCIBusId),
      DRIVER_CALL(cuDevicePrimaryCtxRetain, retainPrimary),
      DRIVER_CALL(cuDevicePrimaryCtxRelease, releasePrimary),
      OTHER_CALL("cuDevicePrimaryCtxRelease", "cuDevicePrimaryCtxRelease", releasePrimary),
      DRIVER_CALL(cuDevicePrimaryCtxReset, resetPrimary),
      DRIVER_CALL(cuDevicePrimaryCtxSetFlags, setPrimaryFlags),
      DRIVER_CALL(cuDevicePrimaryCtxGetState, getPrimaryState),
      DRIVER_CALL(cuCtxCreate, createContext, 12050),
      entryPointOf<decltype(createContextWithAffinity), createContextWithAffinity>("cuCtxCreate",
                                                                                   "cuCtxCreate_v3", 11040),
      OTHER_CALL("cuCtxCreate", "cuCtxCreate_v2", createPlainContext),
      DRIVER_CALL(cuCtxDestroy, destroyContext),
      DRIVER_CALL(cuCtxPushCurrent, pushContext),
      DRIVER_CALL(cuCtxPopCurrent, popContext),
      DRIVER_CALL(cuCtxSetCurrent, setCurrentContext),
      DRIVER_CALL(cuCtxGetCurrent, getCurrentContext),
      DRIVER_CALL(cuCtxGetId, getContextId),
      DRIVER_CALL(cuCtxGetDevice, getCurrentDevice),
      entryPointOf<decltype(cuCtxGetDevice_v2), getDeviceOf>("cuCtxGetDevice", "cuCtxGetDevice_v2", 13000),
      DRIVER_CALL(cuCtxSynchronize, synchronizeCurrent),
      entryPointOf<decltype(cuCtxSynchronize_v2), synchronize>("cuCtxSynchronize", "cuCtxSynchronize_v2",
                                                               13000),
      DRIVER_CALL(cuCtxGetApiVersion, getApiVersion),
      DRIVER_CALL(cuCtxEnablePeerAccess, enablePeer),
      DRIVER_CALL(cuCtxDisablePeerAccess, disablePeer),
      SAME_CALL(cuCtxGetFlags, cudaGetDeviceFlags),
      SAME_CALL(cuCtxGetLimit, cudaDeviceGetLimit),
      SAME_CALL(cuCtxSetLimit, cudaDeviceSetLimit),
      SAME_CALL(cuCtxGetCacheConfig, cudaDeviceGetCacheConfig),
      SAME_CALL(cuCtxSetCacheConfig, cudaDeviceSetCacheConfig),
      SAME_CALL(cuCtxGetStreamPriorityRange, cudaDeviceGetStreamPriorityRange),
      SAME_CALL(cuCtxResetPersistingL2Cache, cudaCtxResetPersistingL2Cache)};
}

} // namespace hone::emulator
