#include "cache/self_test_record.h"
#include "cache/variant_entries.h"
#include "fake_driver.h"
#include "forms.h"
#include "gpu/toolkit.h"
#include "runtime/runtime.h"
#include "support/files.h"

#include <gtest/gtest.h>

namespace hone::runtime {
namespace {

auto *const streamA = reinterpret_cast<CUstream>(0x100);
auto *const streamB = reinterpret_cast<CUstream>(0x200);

/// A kernel with one integer, whose variants for 1 and 2 are in the cache.
class RuntimeTest : public testing::Test {
protected:
  void start(bool eager = false) {
    encoded = protocol::encode(summary);
    row = {this, encoded.data(), encoded.size(), "", 0};
    const cache::Cache cache(folder.path());
    const std::filesystem::path jit = folder.path() / "hone-jit";
    if (!std::filesystem::exists(jit))
      writeFileAtomically(jit, "#!/bin/sh\nexec sleep 600\n", 0700);
    const std::string key = CompileQueue({jit, cache}, 1).kernelKey(summary, 90, "");
    for (const uint64_t value : {1, 2}) {
      protocol::Variant variant = variantOf({{value, protocol::Fact::Kind::Equals}});
      variant.forms[0].plan.kernels[0].fatbin = std::to_string(value);
      cache::store(cache, key, variant);
    }
    runtime.emplace(RuntimeSettings{eager ? Policy::eager() : policyForFakeDriver(),
                                    {jit, cache, std::chrono::milliseconds(50)}});
  }

  bool launch(int value, CUstream stream = CU_STREAM_LEGACY) {
    void *arguments[] = {&value};
    config.stream = stream;
    return runtime->launch(program, {row.hostFunction, arguments, config, cooperative}) ==
           HoneOutcome::Launched;
  }

  FakeDriver driver;
  TemporaryFolder folder;
  protocol::KernelSummary summary{.name = "kernel",
                                  .arch = 80,
                                  .toolkitRoot = gpu::Toolkit::find().root,
                                  .parameterSizes = {4},
                                  .slots = {{.wantsValue = true}}};
  std::string encoded;
  HoneKernel row{};
  HoneObject object{nullptr, &row, 1, ""};
  HoneProgram program = FakeDriver::program(&object);
  cudaLaunchConfig_t config{.gridDim = 1, .blockDim = 256};
  bool cooperative = false;
  std::optional<Runtime> runtime;
};

TEST_F(RuntimeTest, AFirstLaunchIsNoTimeToLoadIfCudaHasNotWaitedForTheDevice) {
  start();
  driver.busy = true;
  EXPECT_FALSE(launch(1));
  EXPECT_TRUE(driver.loaded.empty());
}

TEST_F(RuntimeTest, LoadsAtTheFirstLaunchInRelaxedModeAndThenOnlyAfterAWaitForTheDevice) {
  start();
  EXPECT_TRUE(launch(1));
  EXPECT_EQ(driver.modeAtLoad, CU_STREAM_CAPTURE_MODE_RELAXED);
  EXPECT_EQ(driver.captureMode, CU_STREAM_CAPTURE_MODE_GLOBAL);
  // Every stream that Hone can see is empty, but a graph may be running.
  EXPECT_FALSE(launch(2, streamA));
  EXPECT_EQ(driver.loaded.size(), 1U);
  runtime->afterWait(program, cudaSuccess, true);
  EXPECT_EQ(driver.loaded.size(), 2U);
  EXPECT_TRUE(launch(2, streamB));
  EXPECT_EQ(driver.launchedStream, streamB);
}

TEST_F(RuntimeTest, ASecondRunLoadsAtItsFirstLaunchAllThatTheFirstHasUsed) {
  start();
  launch(1);
  launch(2);
  start();
  driver.capturing = true;
  EXPECT_FALSE(launch(1));
  driver.capturing = false;
  const size_t loaded = driver.loaded.size();
  EXPECT_TRUE(launch(2));
  EXPECT_TRUE(launch(1));
  EXPECT_EQ(driver.loaded.size(), loaded);
}

TEST_F(RuntimeTest, AWaitIsNoTimeToLoadIfAnotherThreadLaunches) {
  start();
  launch(1);
  std::jthread([&] {
    FakeDriver::context = 1;
    launch(2);
  }).join();
  runtime->afterWait(program, cudaSuccess, true);
  EXPECT_EQ(driver.loaded.size(), 1U);
}

TEST_F(RuntimeTest, AFirstLaunchIsNoTimeToLoadIfTheProgramHasHadAKernelLoaded) {
  start();
  runtime->afterKernelLoad(program, nullptr);
  EXPECT_FALSE(launch(1));
  EXPECT_TRUE(driver.loaded.empty());
}

TEST_F(RuntimeTest, EachContextHasItsOwnModule) {
  start();
  std::vector<const FakeDriver::Attributes *> launched;
  for (const uint64_t context : {1, 2, 1, 2}) {
    FakeDriver::context = context;
    EXPECT_TRUE(launch(1));
    launched.push_back(driver.launched);
  }
  EXPECT_NE(launched[0], launched[1]);
  EXPECT_EQ(launched[0], launched[2]);
  EXPECT_EQ(launched[1], launched[3]);
}

TEST_F(RuntimeTest, AFirstLaunchIsNoTimeToLoadIfCudaHasLoadedEverythingAlready) {
  start();
  driver.loadingMode = CU_MODULE_EAGER_LOADING;
  EXPECT_FALSE(launch(1));
  EXPECT_TRUE(driver.loaded.empty());
}

TEST_F(RuntimeTest, ALoadOnOneDeviceDoesNotHoldUpLaunchesOnAnother) {
  start();
  bool launched = false;
  driver.whileLoading = [&] {
    std::thread([&] {
      FakeDriver::context = 2;
      launched = launch(1);
    }).join();
  };
  EXPECT_TRUE(launch(1));
  EXPECT_TRUE(launched);
}

TEST_F(RuntimeTest, ACapturedLaunchIsLeftToTheProgram) {
  start();
  EXPECT_TRUE(launch(1));
  driver.capturing = true;
  EXPECT_FALSE(launch(1));
}

TEST_F(RuntimeTest, ALaunchThatRepeatsAsksTheDriverTwoQuestionsAndStillHeedsItsArguments) {
  start(true);
  for (int i = 0; i < 600; ++i)
    launch(1), launch(2);
  driver.questions = 0;
  constexpr unsigned launches = 2000;
  std::set<const FakeDriver::Attributes *> launched[2];
  for (unsigned i = 0; i < launches; ++i) {
    EXPECT_TRUE(launch(1 + static_cast<int>(i % 2)));
    launched[i % 2].insert(driver.launched);
  }
  EXPECT_LE(driver.questions, 2.1 * launches);
  EXPECT_EQ(launched[0].size(), 1U);
  EXPECT_NE(launched[0], launched[1]);
  driver.capturing = true;
  EXPECT_FALSE(launch(1));
}

TEST_F(RuntimeTest, AFeatureThatHasFailedItsSelfTestIsNotUsed) {
  cache::storeSelfTest(cache::Cache(folder.path()),
                       {DriverApi(program).describe(0), {{"", Feature::Variants, "it has failed"}}});
  start();
  EXPECT_FALSE(launch(1));
}

TEST_F(RuntimeTest, AVariantMustFitTheBlock) {
  driver.variant[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = 512;
  start();
  EXPECT_TRUE(launch(1));
  config.blockDim = 1024;
  EXPECT_FALSE(launch(1));
}

TEST_F(RuntimeTest, BlocksThatWaitForEachOtherStayResident) {
  driver.variant[CU_FUNC_ATTRIBUTE_NUM_REGS] = 64;
  summary.mayWait = true;
  start();
  for (const bool declared : {false, true}) {
    cooperative = declared;
    config.gridDim = 4 * 9;
    EXPECT_TRUE(launch(1));
    config.gridDim = 4 * 9 + 1;
    EXPECT_FALSE(launch(1));
  }
}

TEST_F(RuntimeTest, AttributesSetLaterReachTheVariant) {
  start();
  launch(1);
  const FakeDriver::Attributes later = {{CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 90000},
                                        {CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 50},
                                        {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 2},
                                        {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, 3}};
  for (const auto &[name, value] : later)
    driver.generic[name] = value;
  config.dynamicSmemBytes = 90000;
  ASSERT_TRUE(launch(1));
  for (const auto &[name, value] : later)
    EXPECT_EQ(driver.launched->at(name), value);
}

TEST_F(RuntimeTest, AVariantThatSpillsMoreIsNotUsed) {
  driver.variant[CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = 16;
  start();
  EXPECT_FALSE(launch(1));
}

TEST_F(RuntimeTest, EvenAnEagerLaunchOutlivesAHungCompiler) {
  start(true);
  EXPECT_FALSE(launch(3));
  EXPECT_TRUE(launch(1));
}

} // namespace
} // namespace hone::runtime
