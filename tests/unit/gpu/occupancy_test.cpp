#include "gpu/device_limits.h"

#include <gtest/gtest.h>

#include <cuda_occupancy.h>

namespace hone::gpu {
namespace {

int toolkitsAnswer(const DeviceLimits &device, int threads, int registers, size_t sharedBytes) {
  cudaOccDeviceProp properties;
  properties.computeMajor = device.arch / 10;
  properties.computeMinor = device.arch % 10;
  properties.maxThreadsPerBlock = DeviceLimits::threadsPerBlock;
  properties.maxThreadsPerMultiprocessor = device.threadsPerMultiprocessor;
  properties.regsPerBlock = properties.regsPerMultiprocessor = DeviceLimits::registersPerMultiprocessor;
  properties.warpSize = 32;
  properties.sharedMemPerBlock = DeviceLimits::sharedPerBlock;
  properties.sharedMemPerMultiprocessor = device.sharedPerMultiprocessor;
  properties.numSms = device.multiprocessors;
  properties.sharedMemPerBlockOptin = device.sharedPerBlockOptIn();
  properties.reservedSharedMemPerBlock = device.sharedReservedPerBlock;
  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = DeviceLimits::threadsPerBlock;
  function.numRegs = registers;
  const cudaOccDeviceState state;
  cudaOccResult result{};
  EXPECT_EQ(
      cudaOccMaxActiveBlocksPerMultiprocessor(&result, &properties, &function, &state, threads, sharedBytes),
      CUDA_OCC_SUCCESS);
  return result.activeBlocksPerMultiprocessor;
}

TEST(Occupancy, AgreesWithTheToolkitsCalculator) {
  for (const DeviceLimits &device : knownDevices())
    for (const int threads : {1, 32, 96, 200, 256, 640, 1024})
      for (const int registers : {8, 32, 33, 64, 65, 130, 255})
        for (const size_t shared : {0, 100, 5000, 16384, 49152})
          ASSERT_EQ(residentBlocks(device, threads, registers, shared),
                    toolkitsAnswer(device, threads, registers, shared))
              << device.arch << ": " << threads << " threads, " << registers << " registers, " << shared
              << " bytes";
}

} // namespace
} // namespace hone::gpu
