// The runtime's calls about devices as a whole.

#include "emulator/api/core/address_space.h"
#include "emulator/api/core/call.h"

#include <cstring>
#include <cuda_profiler_api.h>
#include <sstream>

using namespace hone::emulator;

namespace {

ContextHandle &currentHandle() {
  return thisThread.context ? *thisThread.context : ContextHandle::primary(0);
}

void setFlags(ContextHandle &handle, unsigned flags) {
  require((flags & ~cudaDeviceMask) == 0 && std::popcount(flags & cudaDeviceScheduleMask) <= 1);
  handle.flags = flags | cudaDeviceMapHost;
}

void requireOtherDevice(const Context &context, int peer) {
  require(peer != context.device, cudaErrorInvalidDevice);
}

size_t &limitOf(Context &context, cudaLimit limit) {
  require(context.limits.contains(limit), cudaErrorUnsupportedLimit);
  return context.limits[limit];
}

} // namespace

cudaError_t cudaGetDeviceCount(int *count) {
  return deviceQuery([&] { output(count) = deviceCount(); });
}

cudaError_t cudaGetDevice(int *device) {
  return deviceQuery([&] { output(device) = currentHandle().device; });
}

cudaError_t cudaChooseDevice(int *device, const cudaDeviceProp *) {
  return deviceQuery([&] { output(device) = 0; });
}

cudaError_t cudaSetDevice(int device) {
  return deviceQuery([&] {
    thisThread.context = &ContextHandle::primary(device);
    runtimeContext();
  });
}

cudaError_t cudaInitDevice(int device, unsigned deviceFlags, unsigned flags) {
  return deviceQuery([&] {
    ContextHandle &handle = ContextHandle::primary(device);
    if (flags & cudaInitDeviceFlagsAreValid)
      setFlags(handle, deviceFlags);
    handle.start();
  });
}

cudaError_t cudaSetValidDevices(int *devices, int count) {
  return deviceQuery([&] {
    require(count >= 0 && (devices || count == 0));
    std::for_each_n(devices, count, requireDevice);
    if (count != 0 && !thisThread.context)
      thisThread.context = &ContextHandle::primary(devices[0]);
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
  return deviceQuery([&] { output(properties) = deviceProperties(device); });
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device) {
  return deviceQuery([&] { output(value) = deviceAttribute(attribute, device); });
}

cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer) {
  return deviceQuery([&] {
    requireDevice(device);
    requireDevice(peer);
    output(can) = device != peer;
  });
}

cudaError_t cudaDeviceGetP2PAttribute(int *value, cudaDeviceP2PAttr attribute, int from, int to) {
  return deviceQuery([&] {
    requireDevice(from);
    requireDevice(to);
    require(from != to, cudaErrorInvalidDevice);
    require(attribute >= cudaDevP2PAttrPerformanceRank &&
            attribute <= cudaDevP2PAttrOnlyPartialNativeAtomicSupported);
    output(value) =
        attribute == cudaDevP2PAttrAccessSupported || attribute == cudaDevP2PAttrNativeAtomicSupported;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return runtimeCall([&](Context &context) {
    requireOtherDevice(context, peer);
    require(flags == 0);
    context.enablePeer(*ContextHandle::primary(peer).start());
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return runtimeCall([&](Context &context) {
    requireOtherDevice(context, peer);
    context.disablePeer(ContextHandle::primary(peer).live.get());
  });
}

cudaError_t cudaDeviceGetPCIBusId(char *text, int size, int device) {
  return deviceQuery([&] {
    require(text && size > 0);
    std::snprintf(text, size, "0000:%02X:00.0", deviceProperties(device).pciBusID);
  });
}

cudaError_t cudaDeviceGetByPCIBusId(int *device, const char *text) {
  return deviceQuery([&] {
    require(text != nullptr);
    // The domain and the function may be left out.
    std::string numbers(text, std::strcspn(text, "."));
    if (std::ranges::count(numbers, ':') == 1)
      numbers.insert(0, "0:");
    std::ranges::replace(numbers, ':', ' ');
    unsigned domain = 0, bus = 0, slot = 0;
    require(!(std::istringstream(numbers) >> std::hex >> domain >> bus >> slot).fail());
    for (int candidate = 0; candidate < deviceCount(); ++candidate)
      if (domain == 0 && slot == 0 && std::cmp_equal(bus, deviceProperties(candidate).pciBusID)) {
        output(device) = candidate;
        return;
      }
    throw ApiError{cudaErrorInvalidDevice};
  });
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t *width, const cudaChannelFormatDesc *format,
                                                 int device) {
  return deviceQuery([&] {
    require(format != nullptr);
    output(width) = deviceAttribute(cudaDevAttrMaxTexture1DLinearWidth, device);
  });
}

cudaError_t cudaDriverGetVersion(int *version) {
  return deviceQuery([&] { output(version) = CUDART_VERSION; });
}

cudaError_t cudaRuntimeGetVersion(int *version) { return cudaDriverGetVersion(version); }

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return deviceQuery([&] { setFlags(currentHandle(), flags); });
}

cudaError_t cudaGetDeviceFlags(unsigned *flags) {
  return deviceQuery([&] { output(flags) = currentHandle().flags; });
}

cudaError_t cudaDeviceSynchronize() {
  return runtimeCall([](Context &context) { context.synchronize(); });
}

cudaError_t cudaDeviceReset() {
  return deviceQuery([] {
    require(!thisThread.runsHostFunctions, cudaErrorNotPermitted);
    ContextHandle &primary = ContextHandle::primary(currentHandle().device);
    if (primary.live && thisThread.lastError == primary.live->failure)
      thisThread.lastError = cudaSuccess;
    primary.stop();
    primary.flags = cudaDeviceMapHost;
  });
}

cudaError_t cudaDeviceGetLimit(size_t *value, cudaLimit limit) {
  return runtimeCall([&](Context &context) { output(value) = limitOf(context, limit); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return runtimeCall([&](Context &context) {
    require(limit != cudaLimitMallocHeapSize || !context.heapInUse());
    if (limit == cudaLimitPersistingL2CacheSize)
      value = std::min<size_t>(value, deviceProperties().persistingL2CacheMaxSize);
    if (limit == cudaLimitMallocHeapSize)
      value = std::max<size_t>(value + -value % (64 << 10), 4 << 20);
    limitOf(context, limit) = value;
  });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache *preference) {
  return runtimeCall([&](Context &context) { output(preference) = context.cachePreference; });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return runtimeCall([&](Context &context) { context.cachePreference = preference; });
}

/// The emulator has no cache whose contents a program could see.
cudaError_t cudaCtxResetPersistingL2Cache() {
  return runtimeCall([](Context &) {});
}

// Since Maxwell, banks have four bytes whatever the program asks for.

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig *bankSize) {
  return runtimeCall([&](Context &) { output(bankSize) = cudaSharedMemBankSizeFourByte; });
}

cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig bankSize) {
  return runtimeCall([&](Context &) { require(bankSize <= cudaSharedMemBankSizeEightByte); });
}

// These do nothing on a GPU either, unless a profiler is attached.

cudaError_t cudaProfilerStart() { return cudaSuccess; }
cudaError_t cudaProfilerStop() { return cudaSuccess; }
