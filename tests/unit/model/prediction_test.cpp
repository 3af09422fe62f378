#include "model/prediction.h"

#include <gtest/gtest.h>

namespace hone::model {
namespace {

TEST(PaperMetrics, GiveThePapersExample) {
  const PaperMetrics metrics = paperMetrics(
      {.instructions = 15150, .regions = 769, .threads = 1 << 24, .warpsPerBlock = 8, .residentBlocks = 2});
  EXPECT_NEAR(metrics.efficiency, 3.93e-12, 0.005e-12);
  EXPECT_NEAR(metrics.utilization, 227, 0.5);
}

TEST(PaperMetrics, TheFrontKeepsTiesAndDropsWhatIsBeaten) {
  const PaperMetrics points[] = {{1, 5}, {2, 2}, {3, 2}, {1, 4}, {3, 2}, {4, 0}};
  EXPECT_EQ(paretoFront(points), (std::vector<size_t>{0, 2, 4, 5}));
}

double timeOf(const Profile &profile, unsigned arch = 86) {
  return predictNanoseconds(demandsOf(gpu::productNamed("sm_" + std::to_string(arch)), profile));
}

Profile busyLaunch() {
  return {.work = {.units = {.issued = 1e8}}, .blocks = 8200, .threads = 256, .registers = 64};
}

TEST(Prediction, ADemandBelowTheBottleneckStillCounts) {
  Profile loading = busyLaunch();
  loading.work.accesses = 1e7;
  EXPECT_GT(timeOf(loading), 1.02 * timeOf(busyLaunch()));
  EXPECT_LT(timeOf(loading), 1.4 * timeOf(busyLaunch()));
}

TEST(Prediction, SpillsCostFarMoreOnceTheyOverflowTheL2) {
  const auto costOfAByte = [](unsigned bytes) {
    Profile profile = busyLaunch();
    profile.work = {};
    profile.spillBytes = bytes;
    return (timeOf(profile) - launchNanoseconds) / bytes;
  };
  EXPECT_GT(costOfAByte(16), 0);
  EXPECT_GT(costOfAByte(2000), 3 * costOfAByte(16));
}

TEST(Prediction, ALoneBlockWaitsForItsBusiestScheduler) {
  Profile even = busyLaunch(), uneven = even;
  even.registers = uneven.registers = 96;
  even.threads = 16 * 32;
  uneven.threads = 13 * 32;
  EXPECT_NEAR(timeOf(uneven) / timeOf(even), 16.0 / 13, 0.01);
}

} // namespace
} // namespace hone::model
