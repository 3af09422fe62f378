#include "gpu/assembler.h"
#include "gpu/devices.h"
#include "gpu/occupancy.h"
#include "support/error.h"

#include <gtest/gtest.h>

#include <cuda_occupancy.h>

namespace hone::gpu {
namespace {

int toolkitsAnswer(const Architecture &architecture, const BlockResources &block) {
  const Capacity &capacity = architecture.capacity;
  cudaOccDeviceProp properties;
  properties.computeMajor = architecture.capability / 10;
  properties.computeMinor = architecture.capability % 10;
  properties.maxThreadsPerBlock = Architecture::threadsPerBlock;
  properties.maxThreadsPerMultiprocessor = capacity.threads;
  properties.regsPerBlock = properties.regsPerMultiprocessor = Architecture::registersPerMultiprocessor;
  properties.warpSize = 32;
  properties.sharedMemPerBlock = Architecture::sharedPerBlock;
  properties.sharedMemPerMultiprocessor = capacity.sharedBytes;
  properties.numSms = 1;
  properties.sharedMemPerBlockOptin = capacity.sharedPerBlockOptIn();
  properties.reservedSharedMemPerBlock = capacity.sharedReservedPerBlock;
  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = Architecture::threadsPerBlock;
  function.numRegs = block.registers;
  const cudaOccDeviceState state;
  cudaOccResult result{};
  EXPECT_EQ(cudaOccMaxActiveBlocksPerMultiprocessor(&result, &properties, &function, &state, block.threads,
                                                    block.sharedBytes),
            CUDA_OCC_SUCCESS);
  return result.activeBlocksPerMultiprocessor;
}

TEST(Occupancy, AgreesWithTheToolkitsCalculator) {
  for (const Architecture &architecture : architectures())
    for (const unsigned threads : {1, 32, 96, 200, 256, 640, 1024})
      for (const unsigned registers : {8, 32, 33, 64, 65, 130, 255})
        for (const size_t shared : {0, 100, 5000, 16384, 49152})
          ASSERT_EQ(residentBlocks(architecture, {threads, registers, shared}),
                    toolkitsAnswer(architecture, {threads, registers, shared}))
              << architecture.capability << ": " << threads << " threads, " << registers << " registers, "
              << shared << " bytes";
}

TEST(Occupancy, AStepIsTheMostThatAddsABlock) {
  const Architecture &hopper = architectureOf(90);
  EXPECT_EQ(nextRegisterStep(hopper, {256, 80}), 64U);
  EXPECT_EQ(nextRegisterStep(hopper, {256, 81}), 80U);
  EXPECT_EQ(nextRegisterStep(hopper, {1024, 255}), 64U);
  EXPECT_EQ(nextRegisterStep(hopper, {256, 32}), std::nullopt);
  EXPECT_EQ(nextRegisterStep(hopper, {256, 80, 200000}), std::nullopt);
  EXPECT_EQ(nextSharedStep(hopper, {256, 80, 200000}), 113U * 1024);
  EXPECT_EQ(nextSharedStep(hopper, {256, 80, UINT64_MAX}), 227U * 1024);
  EXPECT_EQ(nextSharedStep(hopper, {256, 255, 200000}), std::nullopt);
}

/// ptxas warns of launch bounds that no multiprocessor can meet.
bool ptxasAccepts(const Architecture &architecture, unsigned threads, unsigned blocks) {
  const std::string ptx = fmt::format(
      ".version 9.0\n.target sm_75\n.address_size 64\n.entry k() .maxntid {} .minnctapersm {} {{ ret; }}",
      threads, blocks);
  return assemble(Toolkit::find(), ptx, fmt::format("sm_{}", architecture.capability), {}).messages.empty();
}

TEST(Architectures, HoldTheThreadsAndBlocksThatPtxasKnows) {
  for (const Architecture &architecture : architectures()) {
    SCOPED_TRACE(architecture.capability);
    const Capacity &capacity = architecture.capacity;
    EXPECT_TRUE(ptxasAccepts(architecture, 256, capacity.threads / 256));
    EXPECT_FALSE(ptxasAccepts(architecture, 256, capacity.threads / 256 + 1));
    EXPECT_TRUE(ptxasAccepts(architecture, 32, capacity.blocks));
    EXPECT_FALSE(ptxasAccepts(architecture, 32, capacity.blocks + 1));
  }
}

TEST(Architectures, NoneStandsInForAnother) {
  EXPECT_THROW(architectureOf(70), Error);
  EXPECT_THROW(architectureOf(130), Error);
  EXPECT_THROW(productNamed("sm_87"), Error);
  EXPECT_THROW(modelOfDevice(130, 48), Error);
  EXPECT_EQ(modelOfDevice(87, 16).architecture.capacity.sharedBytes, 164U * 1024);
  EXPECT_EQ(productNamed("NVIDIA GeForce RTX 5090").capability(), 120U);
  EXPECT_EQ(productNamed("sm_100").product, "B200");
}

TEST(Devices, ARealOneHasItsOwnMultiprocessors) {
  EXPECT_EQ(modelOfDevice(75, 72).product, "RTX 2080 Ti");
  const Device half = modelOfDevice(90, 66);
  EXPECT_EQ(half.multiprocessors, 66U);
  EXPECT_EQ(half.memoryBusBits, productNamed("H100").memoryBusBits / 2);
}

} // namespace
} // namespace hone::gpu
