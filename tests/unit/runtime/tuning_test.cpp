#include "cache/variant_entries.h"
#include "fake_driver.h"
#include "forms.h"
#include "gpu/toolkit.h"
#include "runtime/runtime.h"
#include "support/files.h"

#include <gtest/gtest.h>

#include <fmt/format.h>
#include <set>
#include <thread>

namespace hone::runtime {
namespace {

using Names = std::set<std::string>;

/// A kernel that is hot after 64 launches, on a device whose clock the test sets. Its variant is in the
/// cache, and a script stands in for hone-jit: it gives the tuned forms, once the test has released them.
class TuningTest : public testing::Test {
protected:
  TuningTest() {
    writeFileAtomically(jit,
                        fmt::format("#!/bin/sh\ncd {}; cat >asked; mv asked request\n"
                                    "until test -e answer; do sleep 0.01; done; cat answer\n",
                                    folder.path().string()),
                        0700);
    driver.milliseconds = {{"generic", 12}, {"plain", 10}, {"unrolled", 8}, {"coarse", 9}};
    protocol::LaunchPlan &coarse = tunedForms.back().plan;
    protocol::Formula &width = coarse.kernels[0].shape.grid[0];
    coarse.preconditions = {{isEqual(width % 2, 0), "the grid is odd"}};
    width = width / 2;
  }

  void start(const std::string &form = "") {
    runtime.reset();
    encoded = protocol::encode(summary);
    row = {this, encoded.data(), encoded.size(), "", 0};
    const Policy policy = policyForFakeDriver(form);
    if (!facts.empty() && policy.recipe().empty())
      cache::store(cache, CompileQueue({jit, cache}, 1).kernelKey(summary, 90, ""), variantOf(facts));
    runtime.emplace(RuntimeSettings{policy, {jit, cache}});
  }

  void answerWith(std::vector<protocol::Form> forms) {
    protocol::Variant variant = variantOf(facts);
    variant.forms = std::move(forms);
    writeFileAtomically(folder.path() / "answer",
                        protocol::encode(protocol::CompileAnswer{.variant = variant}));
  }

  void releaseAnswer() { answerWith(tunedForms); }

  /// Returns all that they have run. A launch that the runtime leaves to the program is "own".
  Names launch(int times = 1) {
    int value = 1;
    void *arguments[] = {&value};
    driver.launchedNames.clear();
    for (int i = 0; i < times; ++i) {
      if (runtime->launch(program, {this, arguments, {blocks, 256, 0, stream, nullptr, 0}, cooperative}) ==
          HoneOutcome::Declined)
        driver.launchedNames.emplace_back("own");
      if (waits)
        runtime->afterWait(program, cudaSuccess, true);
    }
    EXPECT_EQ(driver.launchedNames.size(), static_cast<size_t>(times));
    return {driver.launchedNames.begin(), driver.launchedNames.end()};
  }

  /// Slowly, so that a compile takes few launches.
  bool launchUntil(const std::string &name) {
    return pollUntil(std::chrono::seconds(30), [&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      return launch().contains(name);
    });
  }

  void tune() {
    releaseAnswer();
    launch(64);
    ASSERT_TRUE(launchUntil("unrolled"));
    launch(20);
  }

  FakeDriver driver;
  TemporaryFolder folder;
  cache::Cache cache{folder.path()};
  std::filesystem::path jit = folder.path() / "hone-jit", request = folder.path() / "request";
  protocol::KernelSummary summary{.name = "kernel",
                                  .arch = 80,
                                  .toolkitRoot = gpu::Toolkit::find().root,
                                  .parameterSizes = {4},
                                  .slots = {{.wantsValue = true}},
                                  .work = 1 << 14};
  protocol::Facts facts = {{1, protocol::Fact::Kind::Equals}};
  std::vector<protocol::Form> tunedForms = {formOf("unroll_more", {"unrolled"}),
                                            formOf("coarse_x2", {"coarse"})};
  std::string encoded;
  HoneKernel row{};
  HoneObject object{nullptr, &row, 1, ""};
  HoneProgram program = FakeDriver::program(&object);
  CUstream stream = CU_STREAM_LEGACY;
  unsigned blocks = 4;
  bool cooperative = false;
  /// For the device, after each launch.
  bool waits = true;
  std::optional<Runtime> runtime;
};

TEST_F(TuningTest, AKernelThatMayWaitForAnotherStreamIsNotTimed) {
  summary.mayWait = true;
  for (const bool several : {true, false}) {
    start();
    launch();
    stream = several ? CU_STREAM_PER_THREAD : stream;
    launch(200);
    EXPECT_EQ(driver.stamps.empty(), several);
  }
}

TEST_F(TuningTest, NothingIsTimedOrCompiledBeforeTheKernelIsHot) {
  start();
  EXPECT_EQ(launch(63), Names{"plain"});
  EXPECT_TRUE(driver.stamps.empty());
  EXPECT_FALSE(std::filesystem::exists(request));
  EXPECT_EQ(launch(2), (Names{"plain", "generic"}));
}

TEST_F(TuningTest, ShortLaunchesMustBeMany) {
  summary.work = 10;
  start();
  EXPECT_EQ(launch(16383), Names{"plain"});
  EXPECT_EQ(launch(2), (Names{"plain", "generic"}));
}

TEST_F(TuningTest, AVariantThatBeatsTheGenericKernelStaysAndIsThenNotTimed) {
  driver.milliseconds["generic"] = 10.1F;
  start();
  launch(80);
  const auto stamps = driver.stamps;
  EXPECT_EQ(launch(900), Names{"plain"});
  EXPECT_EQ(driver.stamps, stamps);
}

TEST_F(TuningTest, OneThatDoesNotIsDroppedInThisRunAndTheNext) {
  driver.milliseconds["generic"] = 9.8F;
  start();
  launch(80);
  EXPECT_EQ(launch(100), Names{"own"});
  waits = false;
  driver.questions = 0;
  launch(500);
  EXPECT_LT(driver.questions, 100U);
  start();
  EXPECT_EQ(launch(1000), Names{"own"});
}

TEST_F(TuningTest, ADroppedVariantGetsAnotherChance) {
  driver.milliseconds["generic"] = 5;
  start();
  launch(80);
  driver.milliseconds["generic"] = 20;
  launch(1200);
  EXPECT_EQ(launch(), Names{"plain"});
}

TEST_F(TuningTest, TheFastestTunedFormWinsAndTheNextRunStartsWithIt) {
  start();
  tune();
  EXPECT_EQ(launch(100), Names{"unrolled"});
  const auto asked = protocol::decode<protocol::CompileRequest>(readFile(request));
  EXPECT_EQ(asked.round, protocol::Round::Tuning);
  EXPECT_EQ(asked.launch.grid[0], blocks);

  std::filesystem::remove(request);
  start();
  EXPECT_EQ(launch(1000), Names{"unrolled"});
  EXPECT_FALSE(std::filesystem::exists(request));
}

TEST_F(TuningTest, ARunThatEndsBeforeTheTunedFormsComeLeavesThemToTheNext) {
  start();
  launch(80);
  start();
  tune();
  EXPECT_EQ(launch(), Names{"unrolled"});
}

TEST_F(TuningTest, ACoarseFormGetsPartOfTheGridOrYieldsToTheBetterOfTheRest) {
  driver.milliseconds["coarse"] = 5;
  driver.milliseconds["generic"] = 9.9F;
  start();
  tune();
  EXPECT_EQ(launch(), Names{"coarse"});
  EXPECT_EQ(driver.launchedBlocks, 2U);
  blocks = 5;
  EXPECT_EQ(launch(), Names{"own"});
  blocks = 4;
  cooperative = true;
  EXPECT_EQ(launch(), Names{"own"});
  cooperative = false;
  driver.generic[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH] = 2;
  runtime->afterSetting(program, this, cudaFuncAttributeRequiredClusterWidth, 2);
  EXPECT_EQ(launch(), Names{"own"});
}

TEST_F(TuningTest, AProgramThatNeverWaitsLoadsNothingButStillTimesTheGenericKernel) {
  start();
  launch();
  waits = false;
  driver.milliseconds["generic"] = 5;
  releaseAnswer();
  launch(80);
  EXPECT_FALSE(pollUntil(std::chrono::milliseconds(100), [&] { return launch() != Names{"own"}; }));
  EXPECT_EQ(driver.loaded.size(), 1U);
}

TEST_F(TuningTest, ItsNextRunLoadsTheTunedFormsAtTheFirstLaunch) {
  waits = false;
  releaseAnswer();
  start();
  EXPECT_EQ(launch(80), (Names{"plain", "generic"}));
  // The variant, the verdict and the tuned forms.
  ASSERT_TRUE(pollUntil(std::chrono::seconds(30), [&] { return cache.usage().entries == 3; }));
  start();
  launch(40);
  EXPECT_EQ(launch(), Names{"unrolled"});
}

TEST_F(TuningTest, OnlyLaunchesOfOneSizeAreCompared) {
  start();
  launch(63);
  // The generic kernel's turns would all be short launches.
  for (int round = 0; round < 8; ++round)
    for (const unsigned size : {4, 1}) {
      blocks = size;
      driver.milliseconds = {{"generic", 3.F * size}, {"plain", 2.F * size}};
      launch();
    }
  EXPECT_FALSE(driver.stamps.empty());
  EXPECT_EQ(launch(20), Names{"plain"});
}

TEST_F(TuningTest, ATimedLaunchThatBlocksHoldsUpNoOtherThread) {
  start();
  launch(63);
  Names other;
  driver.whileLaunching = [&] {
    std::jthread([&] {
      FakeDriver::context = 1;
      other = launch();
      driver.launchedNames.clear();
    }).join();
  };
  EXPECT_EQ(launch(), Names{"plain"});
  EXPECT_EQ(other, Names{"generic"});
}

TEST_F(TuningTest, AKernelWithoutFactsIsCompiledOnlyWhenHot) {
  summary.slots.clear();
  facts.clear();
  answerWith(variantOf({}).forms);
  start();
  EXPECT_EQ(launch(63), Names{"own"});
  EXPECT_FALSE(std::filesystem::exists(request));
  launch();
  ASSERT_TRUE(pollUntil(std::chrono::seconds(30), [&] { return cache.usage().entries > 0; }));
  tune();
  EXPECT_EQ(launch(), Names{"unrolled"});
}

TEST_F(TuningTest, AFormThatIsAskedForNeedsNoHeatAndNoClock) {
  answerWith(variantOf(facts, {tunedForms.back()}).forms);
  start("coarse_x2");
  EXPECT_TRUE(launchUntil("coarse"));
  EXPECT_EQ(launch(100), Names{"coarse"});
  start(protocol::genericName);
  EXPECT_EQ(launch(100), Names{"own"});
  EXPECT_TRUE(driver.stamps.empty());
}

} // namespace
} // namespace hone::runtime
