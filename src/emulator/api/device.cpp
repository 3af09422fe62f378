#include "emulator/api/device.h"

#include "emulator/api/api_error.h"
#include "support/environment.h"
#include "support/error.h"

#include <algorithm>
#include <climits>

namespace hone::emulator {
namespace {

const DeviceLimits &chooseDevice() {
  const std::optional<std::string> wanted = environmentValue("HONE_EMULATOR_ARCH");
  if (!wanted)
    return knownDevices().back();
  std::string names;
  for (const DeviceLimits &device : knownDevices()) {
    if (*wanted == fmt::format("sm_{}", device.arch))
      return device;
    names += fmt::format(" sm_{}", device.arch);
  }
  fail("HONE_EMULATOR_ARCH={} is none of{}", *wanted, names);
}

/// What the emulator lacks is left at 0.
cudaDeviceProp describe(const DeviceLimits &device) {
  cudaDeviceProp properties{};
  fmt::format_to_n(properties.name, sizeof properties.name - 1, "Hone emulator ({})", device.product);
  fmt::format_to_n(properties.uuid.bytes, sizeof properties.uuid.bytes, "hone-sm_{}", device.arch);
  properties.major = device.arch / 10;
  properties.minor = device.arch % 10;
  properties.multiProcessorCount = device.multiprocessors;
  properties.warpSize = 32;
  properties.maxThreadsPerBlock = DeviceLimits::threadsPerBlock;
  std::ranges::copy(DeviceLimits::blockExtent, properties.maxThreadsDim);
  std::ranges::copy(DeviceLimits::gridExtent, properties.maxGridSize);
  properties.maxThreadsPerMultiProcessor = device.threadsPerMultiprocessor;
  properties.maxBlocksPerMultiProcessor = device.blocksPerMultiprocessor;
  properties.regsPerBlock = properties.regsPerMultiprocessor = DeviceLimits::registersPerMultiprocessor;
  properties.sharedMemPerBlock = DeviceLimits::sharedPerBlock;
  properties.sharedMemPerBlockOptin = device.sharedPerBlockOptIn();
  properties.sharedMemPerMultiprocessor = device.sharedPerMultiprocessor;
  properties.reservedSharedMemPerBlock = device.sharedReservedPerBlock;
  properties.totalGlobalMem = device.memoryBytes;
  properties.totalConstMem = DeviceLimits::constantBytes;
  properties.l2CacheSize = device.l2Bytes;
  properties.memoryBusWidth = device.memoryBusBits;
  properties.memPitch = INT_MAX;
  properties.textureAlignment = properties.surfaceAlignment = 512;
  properties.texturePitchAlignment = 32;
  properties.maxTexture1D = properties.maxTexture2D[0] = properties.maxSurface2D[0] = 131072;
  properties.maxTexture2D[1] = properties.maxSurface2D[1] = 65536;
  std::ranges::fill(properties.maxTexture3D, 16384);
  std::ranges::fill(properties.maxSurface3D, 16384);
  properties.clusterLaunch = device.arch >= 90;
  properties.asyncEngineCount = 2;
  properties.deviceNumaId = -1;
  for (int *feature :
       {&properties.canMapHostMemory, &properties.concurrentKernels, &properties.unifiedAddressing,
        &properties.streamPrioritiesSupported, &properties.globalL1CacheSupported,
        &properties.localL1CacheSupported, &properties.managedMemory, &properties.concurrentManagedAccess,
        &properties.computePreemptionSupported, &properties.canUseHostPointerForRegisteredMem,
        &properties.cooperativeLaunch, &properties.hostRegisterSupported, &properties.memoryPoolsSupported})
    *feature = 1;
  return properties;
}

} // namespace

const DeviceLimits &emulatedDevice() {
  static const DeviceLimits &device = chooseDevice();
  return device;
}

const cudaDeviceProp &deviceProperties() {
  static const cudaDeviceProp properties = describe(emulatedDevice());
  return properties;
}

int deviceAttribute(cudaDeviceAttr attribute) {
  const cudaDeviceProp &properties = deviceProperties();
  require(attribute > 0 && attribute < cudaDevAttrMax);
  // clang-format off
  switch (attribute) {
  case cudaDevAttrComputeCapabilityMajor: return properties.major;
  case cudaDevAttrComputeCapabilityMinor: return properties.minor;
  case cudaDevAttrMultiProcessorCount: return properties.multiProcessorCount;
  case cudaDevAttrWarpSize: return properties.warpSize;
  case cudaDevAttrMaxThreadsPerBlock: return properties.maxThreadsPerBlock;
  case cudaDevAttrMaxBlockDimX: return properties.maxThreadsDim[0];
  case cudaDevAttrMaxBlockDimY: return properties.maxThreadsDim[1];
  case cudaDevAttrMaxBlockDimZ: return properties.maxThreadsDim[2];
  case cudaDevAttrMaxGridDimX: return properties.maxGridSize[0];
  case cudaDevAttrMaxGridDimY: return properties.maxGridSize[1];
  case cudaDevAttrMaxGridDimZ: return properties.maxGridSize[2];
  case cudaDevAttrMaxThreadsPerMultiProcessor: return properties.maxThreadsPerMultiProcessor;
  case cudaDevAttrMaxBlocksPerMultiprocessor: return properties.maxBlocksPerMultiProcessor;
  case cudaDevAttrMaxRegistersPerBlock: return properties.regsPerBlock;
  case cudaDevAttrMaxRegistersPerMultiprocessor: return properties.regsPerMultiprocessor;
  case cudaDevAttrMaxSharedMemoryPerBlock: return properties.sharedMemPerBlock;
  case cudaDevAttrMaxSharedMemoryPerBlockOptin: return properties.sharedMemPerBlockOptin;
  case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return properties.sharedMemPerMultiprocessor;
  case cudaDevAttrReservedSharedMemoryPerBlock: return properties.reservedSharedMemPerBlock;
  case cudaDevAttrTotalConstantMemory: return properties.totalConstMem;
  case cudaDevAttrL2CacheSize: return properties.l2CacheSize;
  case cudaDevAttrGlobalMemoryBusWidth: return properties.memoryBusWidth;
  case cudaDevAttrClockRate: return emulatedDevice().clockKilohertz;
  case cudaDevAttrMemoryClockRate: return emulatedDevice().memoryClockKilohertz;
  case cudaDevAttrSingleToDoublePrecisionPerfRatio: return emulatedDevice().singleToDoubleRatio;
  case cudaDevAttrMaxPitch: return properties.memPitch;
  case cudaDevAttrTextureAlignment: return properties.textureAlignment;
  case cudaDevAttrSurfaceAlignment: return properties.surfaceAlignment;
  case cudaDevAttrTexturePitchAlignment: return properties.texturePitchAlignment;
  case cudaDevAttrMaxTexture1DWidth: return properties.maxTexture1D;
  case cudaDevAttrMaxTexture2DWidth: return properties.maxTexture2D[0];
  case cudaDevAttrMaxTexture2DHeight: return properties.maxTexture2D[1];
  case cudaDevAttrMaxTexture3DWidth: return properties.maxTexture3D[0];
  case cudaDevAttrMaxTexture3DHeight: return properties.maxTexture3D[1];
  case cudaDevAttrMaxTexture3DDepth: return properties.maxTexture3D[2];
  case cudaDevAttrClusterLaunch: return properties.clusterLaunch;
  case cudaDevAttrAsyncEngineCount: return properties.asyncEngineCount;
  case cudaDevAttrNumaId: return properties.deviceNumaId;
  // clang-format on
  case cudaDevAttrGpuOverlap:
  case cudaDevAttrCanMapHostMemory:
  case cudaDevAttrConcurrentKernels:
  case cudaDevAttrUnifiedAddressing:
  case cudaDevAttrStreamPrioritiesSupported:
  case cudaDevAttrGlobalL1CacheSupported:
  case cudaDevAttrLocalL1CacheSupported:
  case cudaDevAttrManagedMemory:
  case cudaDevAttrConcurrentManagedAccess:
  case cudaDevAttrComputePreemptionSupported:
  case cudaDevAttrCanUseHostPointerForRegisteredMem:
  case cudaDevAttrCooperativeLaunch:
  case cudaDevAttrHostRegisterSupported:
  case cudaDevAttrMemoryPoolsSupported:
    return 1;
  default:
    return 0;
  }
}

} // namespace hone::emulator
