// The runtime's calls about the device as a whole. There is one, number 0.

#include "emulator/api/call.h"
#include "emulator/api/device.h"

#include <cuda_profiler_api.h>

using namespace hone::emulator;

namespace {

unsigned deviceFlags = cudaDeviceMapHost;

void requireDevice(int device) { require(device == 0, cudaErrorInvalidDevice); }

size_t &limitOf(Context &context, cudaLimit limit) {
  require(context.limits.contains(limit), cudaErrorUnsupportedLimit);
  return context.limits[limit];
}

} // namespace

cudaError_t cudaGetDeviceCount(int *count) {
  return deviceQuery([&] { output(count) = 1; });
}

cudaError_t cudaGetDevice(int *device) {
  return deviceQuery([&] { output(device) = 0; });
}

cudaError_t cudaChooseDevice(int *device, const cudaDeviceProp *) { return cudaGetDevice(device); }

cudaError_t cudaSetDevice(int device) {
  return runtimeCall([&](Context &) { requireDevice(device); });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
  return deviceQuery([&] {
    requireDevice(device);
    output(properties) = deviceProperties();
  });
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device) {
  return deviceQuery([&] {
    requireDevice(device);
    output(value) = deviceAttribute(attribute);
  });
}

cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer) {
  return deviceQuery([&] {
    requireDevice(device);
    requireDevice(peer);
    output(can) = 0;
  });
}

cudaError_t cudaDriverGetVersion(int *version) {
  return deviceQuery([&] { output(version) = CUDART_VERSION; });
}

cudaError_t cudaRuntimeGetVersion(int *version) { return cudaDriverGetVersion(version); }

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return deviceQuery([&] {
    require((flags & ~cudaDeviceMask) == 0);
    deviceFlags = flags | cudaDeviceMapHost;
  });
}

cudaError_t cudaGetDeviceFlags(unsigned *flags) {
  return deviceQuery([&] { output(flags) = deviceFlags; });
}

cudaError_t cudaDeviceSynchronize() {
  return runtimeCall([](Context &context) {
    context.streams.requireNoCapture();
    context.flushPrinted();
  });
}

cudaError_t cudaDeviceReset() {
  return deviceQuery([] {
    if (const Context *context = Context::existing(); context && thisThread.lastError == context->failure)
      thisThread.lastError = cudaSuccess;
    Context::reset();
  });
}

cudaError_t cudaDeviceGetLimit(size_t *value, cudaLimit limit) {
  return runtimeCall([&](Context &context) { output(value) = limitOf(context, limit); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return runtimeCall([&](Context &context) {
    require(limit != cudaLimitMallocHeapSize || !context.heapInUse());
    limitOf(context, limit) = value;
  });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache *preference) {
  return runtimeCall([&](Context &context) { output(preference) = context.cachePreference; });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return runtimeCall([&](Context &context) { context.cachePreference = preference; });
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
