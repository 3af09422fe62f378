#include "emulator/api/core/device.h"

#include "emulator/api/core/api_error.h"
#include "support/environment.h"
#include "support/error.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <memory>
#include <vector>

namespace hone::emulator {
namespace {

int chooseDeviceCount() {
  const std::string wanted = environmentValue("HONE_EMULATOR_DEVICES").value_or("1");
  int count = 0;
  const char *end = wanted.data() + wanted.size();
  if (std::from_chars(wanted.data(), end, count).ptr != end || count < 1 || count > maxDevices)
    fail("HONE_EMULATOR_DEVICES={} is not a number from 1 to {}", wanted, maxDevices);
  return count;
}

void describeTextures(cudaDeviceProp &properties) {
  const auto set = []<size_t Size>(int (&limits)[Size], const std::array<int, Size> &values) {
    std::ranges::copy(values, limits);
  };
  constexpr int side = 32768, volumeSide = 16384, layers = 2048, cubeLayers = 2046;
  properties.textureAlignment = properties.surfaceAlignment = 512;
  properties.texturePitchAlignment = 32;
  properties.maxTexture1D = 131072;
  properties.maxTexture1DMipmap = properties.maxTextureCubemap = side;
  properties.maxSurface1D = properties.maxSurfaceCubemap = side;
  set(properties.maxTexture2D, {131072, 65536});
  set(properties.maxSurface2D, {131072, 65536});
  set(properties.maxTexture2DMipmap, {side, side});
  set(properties.maxTexture2DGather, {side, side});
  set(properties.maxTexture2DLinear, {131072, 65000, 2097120});
  set(properties.maxTexture3D, {volumeSide, volumeSide, volumeSide});
  set(properties.maxSurface3D, {volumeSide, volumeSide, volumeSide});
  set(properties.maxTexture3DAlt, {8192, 8192, side});
  set(properties.maxTexture1DLayered, {side, layers});
  set(properties.maxSurface1DLayered, {side, layers});
  set(properties.maxTexture2DLayered, {side, side, layers});
  set(properties.maxSurface2DLayered, {side, side, layers});
  set(properties.maxTextureCubemapLayered, {side, cubeLayers});
  set(properties.maxSurfaceCubemapLayered, {side, cubeLayers});
}

/// What the emulator lacks is left at 0.
cudaDeviceProp describe(const gpu::Device &device, int ordinal) {
  cudaDeviceProp properties{};
  fmt::format_to_n(properties.name, sizeof properties.name - 1, "Hone emulator ({})", device.product);
  fmt::format_to_n(properties.uuid.bytes, sizeof properties.uuid.bytes, "hone-sm_{}-{}", device.capability(),
                   ordinal);
  properties.pciBusID = ordinal + 1;
  properties.major = device.capability() / 10;
  properties.minor = device.capability() % 10;
  properties.multiProcessorCount = device.multiprocessors;
  properties.warpSize = 32;
  properties.maxThreadsPerBlock = gpu::Architecture::threadsPerBlock;
  std::ranges::copy(gpu::Architecture::blockExtent, properties.maxThreadsDim);
  std::ranges::copy(gpu::Architecture::gridExtent, properties.maxGridSize);
  properties.maxThreadsPerMultiProcessor = device.architecture.capacity.threads;
  properties.maxBlocksPerMultiProcessor = device.architecture.capacity.blocks;
  properties.regsPerBlock = properties.regsPerMultiprocessor = gpu::Architecture::registersPerMultiprocessor;
  properties.sharedMemPerBlock = gpu::Architecture::sharedPerBlock;
  properties.sharedMemPerBlockOptin = device.architecture.capacity.sharedPerBlockOptIn();
  properties.sharedMemPerMultiprocessor = device.architecture.capacity.sharedBytes;
  properties.reservedSharedMemPerBlock = device.architecture.capacity.sharedReservedPerBlock;
  properties.totalGlobalMem = device.memoryBytes;
  properties.totalConstMem = gpu::Architecture::constantBytes;
  properties.l2CacheSize = device.l2Bytes;
  properties.memoryBusWidth = device.memoryBusBits;
  properties.memPitch = INT_MAX;
  describeTextures(properties);
  if (device.architecture.features.persistingL2) {
    properties.persistingL2CacheMaxSize = device.l2Bytes / 8 * 5;
    properties.accessPolicyMaxWindowSize = (128 << 20) - 4096;
  }
  properties.memoryPoolSupportedHandleTypes = cudaMemHandleTypePosixFileDescriptor;
  properties.clusterLaunch = device.architecture.features.clusters;
  properties.asyncEngineCount = 2;
  properties.deviceNumaId = properties.hostNumaId = -1;
  for (int *feature :
       {&properties.canMapHostMemory, &properties.concurrentKernels, &properties.unifiedAddressing,
        &properties.streamPrioritiesSupported, &properties.globalL1CacheSupported,
        &properties.localL1CacheSupported, &properties.managedMemory, &properties.concurrentManagedAccess,
        &properties.computePreemptionSupported, &properties.canUseHostPointerForRegisteredMem,
        &properties.cooperativeLaunch, &properties.hostRegisterSupported, &properties.memoryPoolsSupported,
        &properties.ipcEventSupported})
    *feature = 1;
  return properties;
}

} // namespace

const gpu::Device &emulatedDevice() {
  static const gpu::Device &device = gpu::emulatedProduct();
  return device;
}

int deviceCount() {
  static const int count = chooseDeviceCount();
  return count;
}

void requireDevice(int device) { require(device >= 0 && device < deviceCount(), cudaErrorInvalidDevice); }

const cudaDeviceProp &deviceProperties(int device) {
  static const auto &all = *[] {
    auto described = std::make_unique<std::vector<cudaDeviceProp>>();
    for (int ordinal = 0; ordinal < deviceCount(); ++ordinal)
      described->push_back(describe(emulatedDevice(), ordinal));
    return described.release();
  }();
  requireDevice(device);
  return all[device];
}

int deviceAttribute(cudaDeviceAttr attribute, int device) {
  const cudaDeviceProp &properties = deviceProperties(device);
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
  case cudaDevAttrSingleToDoublePrecisionPerfRatio: return emulatedDevice().architecture.throughput.singleToDoubleRatio;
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
  case cudaDevAttrMaxTexture1DMipmappedWidth: return properties.maxTexture1DMipmap;
  case cudaDevAttrMaxTexture2DMipmappedWidth: return properties.maxTexture2DMipmap[0];
  case cudaDevAttrMaxTexture2DMipmappedHeight: return properties.maxTexture2DMipmap[1];
  case cudaDevAttrMaxTexture2DLinearWidth: return properties.maxTexture2DLinear[0];
  case cudaDevAttrMaxTexture2DLinearHeight: return properties.maxTexture2DLinear[1];
  case cudaDevAttrMaxTexture2DLinearPitch: return properties.maxTexture2DLinear[2];
  case cudaDevAttrMaxTexture2DGatherWidth: return properties.maxTexture2DGather[0];
  case cudaDevAttrMaxTexture2DGatherHeight: return properties.maxTexture2DGather[1];
  case cudaDevAttrMaxTexture3DWidthAlt: return properties.maxTexture3DAlt[0];
  case cudaDevAttrMaxTexture3DHeightAlt: return properties.maxTexture3DAlt[1];
  case cudaDevAttrMaxTexture3DDepthAlt: return properties.maxTexture3DAlt[2];
  case cudaDevAttrMaxTextureCubemapWidth: return properties.maxTextureCubemap;
  case cudaDevAttrMaxTexture1DLayeredWidth: return properties.maxTexture1DLayered[0];
  case cudaDevAttrMaxTexture1DLayeredLayers: return properties.maxTexture1DLayered[1];
  case cudaDevAttrMaxTexture2DLayeredWidth: return properties.maxTexture2DLayered[0];
  case cudaDevAttrMaxTexture2DLayeredHeight: return properties.maxTexture2DLayered[1];
  case cudaDevAttrMaxTexture2DLayeredLayers: return properties.maxTexture2DLayered[2];
  case cudaDevAttrMaxTextureCubemapLayeredWidth: return properties.maxTextureCubemapLayered[0];
  case cudaDevAttrMaxTextureCubemapLayeredLayers: return properties.maxTextureCubemapLayered[1];
  case cudaDevAttrMaxSurfaceCubemapWidth: return properties.maxSurfaceCubemap;
  case cudaDevAttrMaxSurface1DLayeredWidth: return properties.maxSurface1DLayered[0];
  case cudaDevAttrMaxSurface1DLayeredLayers: return properties.maxSurface1DLayered[1];
  case cudaDevAttrMaxSurface2DLayeredWidth: return properties.maxSurface2DLayered[0];
  case cudaDevAttrMaxSurface2DLayeredHeight: return properties.maxSurface2DLayered[1];
  case cudaDevAttrMaxSurface2DLayeredLayers: return properties.maxSurface2DLayered[2];
  case cudaDevAttrMaxSurfaceCubemapLayeredWidth: return properties.maxSurfaceCubemapLayered[0];
  case cudaDevAttrMaxSurfaceCubemapLayeredLayers: return properties.maxSurfaceCubemapLayered[1];
  case cudaDevAttrMaxSurface1DWidth: return properties.maxSurface1D;
  case cudaDevAttrMaxSurface2DWidth: return properties.maxSurface2D[0];
  case cudaDevAttrMaxSurface2DHeight: return properties.maxSurface2D[1];
  case cudaDevAttrMaxSurface3DWidth: return properties.maxSurface3D[0];
  case cudaDevAttrMaxSurface3DHeight: return properties.maxSurface3D[1];
  case cudaDevAttrMaxSurface3DDepth: return properties.maxSurface3D[2];
  case cudaDevAttrMaxTexture1DLinearWidth: return 1 << 28;
  case cudaDevAttrPciBusId: return properties.pciBusID;
  case cudaDevAttrMaxPersistingL2CacheSize: return properties.persistingL2CacheMaxSize;
  case cudaDevAttrMaxAccessPolicyWindowSize: return properties.accessPolicyMaxWindowSize;
  case cudaDevAttrMemoryPoolSupportedHandleTypes: return properties.memoryPoolSupportedHandleTypes;
  case cudaDevAttrMemSyncDomainCount: return emulatedDevice().architecture.features.memorySyncDomains ? 4 : 1;
  case cudaDevAttrHostNumaId: return properties.hostNumaId;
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
  case cudaDevAttrIpcEventSupport:
    return 1;
  default:
    return 0;
  }
}

} // namespace hone::emulator
