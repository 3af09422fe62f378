#include "cache/variant_entries.h"
#include "fake_driver.h"
#include "forms.h"
#include "gpu/toolkit.h"
#include "runtime/runtime.h"
#include "support/files.h"

#include <gtest/gtest.h>

#include <thread>

namespace hone::runtime {
namespace {

using Names = std::vector<std::string>;

/// A kernel whose cached variant has three rival forms, on a device whose clock the test sets.
class FormContestTest : public testing::Test {
protected:
  FormContestTest() {
    writeFileAtomically(jit, "#!/bin/sh\nexit 1\n", 0700);
    driver.milliseconds = {{"plain", 10}, {"light", 4},  {"heavy", 4},
                           {"lister", 5}, {"walker", 4}, {"capped", 20}};
    start();
  }

  void start(const std::string &form = "") {
    const Policy policy = policyForFakeDriver(form);
    protocol::Form list = formOf("list", {"lister", "walker"});
    list.plan.arguments = {{protocol::ExtraArgument::Kind::Scratch, 4 * 1024}};
    std::vector rivals = {formOf("branch", {"light", "heavy"}), list, formOf("capped", {"capped"})};
    std::erase_if(rivals, [&](const protocol::Form &rival) { return !form.empty() && rival.recipe != form; });
    cache::store(cache, CompileQueue({jit, cache}, 1).kernelKey(summary, 90, policy.recipe()),
                 variantOf({{1, protocol::Fact::Kind::Equals}}, rivals));
    runtime.emplace(RuntimeSettings{policy, {jit, cache}});
  }

  /// Returns what the last one has run.
  Names launch(int times = 1, CUstream stream = CU_STREAM_LEGACY) {
    int value = 1;
    void *arguments[] = {&value};
    for (int i = 0; i < times; ++i) {
      driver.launchedNames.clear();
      outcome = runtime->launch(program, {this, arguments, {4, 256, 0, stream, nullptr, 0}, cooperative});
      runtime->afterWait(program, cudaSuccess, true);
    }
    return driver.launchedNames;
  }

  FakeDriver driver;
  TemporaryFolder folder;
  cache::Cache cache{folder.path()};
  std::filesystem::path jit = folder.path() / "hone-jit";
  protocol::KernelSummary summary{.name = "kernel",
                                  .arch = 80,
                                  .toolkitRoot = gpu::Toolkit::find().root,
                                  .parameterSizes = {4},
                                  .slots = {{.wantsValue = true}}};
  std::string encoded = protocol::encode(summary);
  HoneKernel row{this, encoded.data(), encoded.size(), "", 0};
  HoneObject object{nullptr, &row, 1, ""};
  HoneProgram program = FakeDriver::program(&object);
  bool cooperative = false;
  HoneOutcome outcome = HoneOutcome::Declined;
  std::optional<Runtime> runtime;
};

TEST_F(FormContestTest, TheFastestWinsAndIsRememberedAndTheLosersMemoryGoes) {
  EXPECT_EQ(launch(40), (Names{"light", "heavy"}));
  EXPECT_EQ(driver.allocations, 0U);
  start();
  EXPECT_EQ(launch(), (Names{"light", "heavy"}));
}

TEST_F(FormContestTest, AFewLaunchesAreNotSpentOnTrials) {
  launch(15);
  EXPECT_EQ(driver.now, 150);
}

TEST_F(FormContestTest, ThePlainFormStaysUnlessItIsClearlyBeaten) {
  driver.milliseconds["heavy"] = driver.milliseconds["walker"] = 5.8F;
  EXPECT_EQ(launch(40), Names{"plain"});
}

TEST_F(FormContestTest, OneDisturbedLaunchDecidesNothing) {
  launch(16);
  driver.milliseconds["light"] = 100;
  EXPECT_EQ(launch(2), (Names{"light", "heavy"}));
  driver.milliseconds["light"] = 4;
  EXPECT_EQ(launch(40), (Names{"light", "heavy"}));
}

TEST_F(FormContestTest, ALaterContestFollowsTheData) {
  launch(40);
  driver.milliseconds["heavy"] = 50;
  EXPECT_EQ(launch(1000), (Names{"lister", "walker"}));
}

TEST_F(FormContestTest, ADeviceThatIsFarBehindDelaysOnlyTheVerdict) {
  launch(17);
  driver.busy = true;
  EXPECT_EQ(launch(40), Names{"plain"});
  driver.busy = false;
  EXPECT_EQ(launch(40), (Names{"light", "heavy"}));
}

TEST_F(FormContestTest, AListServesOneStreamAndTakesLittleMemory) {
  start("list");
  EXPECT_EQ(launch(), (Names{"lister", "walker"}));
  EXPECT_EQ(launch(1, reinterpret_cast<CUstream>(0x100)), Names{"plain"});
  driver.freeMemory = 100'000;
  start("list");
  EXPECT_EQ(launch(), Names{"plain"});
}

TEST_F(FormContestTest, ARefusedSecondPartFailsTheLaunchAndARefusedFirstLeavesItToTheProgram) {
  start("branch");
  driver.refused = "heavy";
  launch();
  EXPECT_EQ(outcome, HoneOutcome::Failed);
  driver.refused = "light";
  EXPECT_EQ(launch(), Names{});
  EXPECT_EQ(outcome, HoneOutcome::Declined);
}

TEST_F(FormContestTest, AListsCountersAreClearedAtFirstAndAfterALaunchThatStoppedHalfway) {
  start("list");
  launch(3);
  driver.refused = "walker";
  launch();
  EXPECT_EQ(driver.memsets, 1U);
  driver.refused = "";
  launch(3);
  EXPECT_EQ(driver.memsets, 2U);
}

TEST_F(FormContestTest, AFormWhoseLaunchWouldWaitForALargerStackIsNotUsed) {
  driver.whileLoading = [&] {
    driver.whileLoading = [&] { driver.variant[CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = 2048; };
  };
  start("capped");
  EXPECT_EQ(launch(), Names{"plain"});
}

TEST_F(FormContestTest, NoSplitIfCooperativeOrIfAnotherThreadCouldComeBetween) {
  start("branch");
  cooperative = true;
  EXPECT_EQ(launch(), Names{"plain"});
  cooperative = false;
  EXPECT_EQ(launch(), (Names{"light", "heavy"}));
  std::jthread([&] {
    FakeDriver::context = 1;
    EXPECT_EQ(launch(), Names{"plain"});
  }).join();
  EXPECT_EQ(launch(), Names{"plain"});
}

} // namespace
} // namespace hone::runtime
