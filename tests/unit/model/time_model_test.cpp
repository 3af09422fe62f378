#include "model/time_model.h"

#include <gtest/gtest.h>

#include <algorithm>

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

const gpu::Device &deviceFor(unsigned arch) { return gpu::productNamed("sm_" + std::to_string(arch)); }

/// For blocks of 256 threads, of which `resident` fit the registers.
Demands demandsOn(unsigned arch, const Workload &work, uint64_t blocks, unsigned resident = 4) {
  return demandsOf(deviceFor(arch),
                   {.work = work, .blocks = blocks, .threads = 256, .registers = 256 / resident});
}

TEST(TimeModel, ReachesEachDevicesPublishedPeak) {
  constexpr double operations = 1e12, instructions = operations / 2 / 32;
  const Workload work{.units = {.issued = instructions, .singlePrecision = instructions}};
  for (const auto [arch, teraflops] :
       {std::pair{75, 8.1}, {80, 19.5}, {86, 35.6}, {90, 66.9}, {100, 74.5}, {120, 104.8}})
    EXPECT_NEAR(
        operations /
            predictNanoseconds(demandsOn(arch, work, uint64_t{100} * deviceFor(arch).multiprocessors)) / 1e3,
        teraflops, 0.1);
}

TEST(TimeModel, ACopyIsBoundByDram) {
  constexpr uint64_t sectors = 1 << 25;
  const Workload work{.wavefronts = sectors / 2,
                      .l2SectorsRead = sectors,
                      .l2SectorsWritten = sectors,
                      .dramSectorsRead = sectors,
                      .dramSectorsWritten = sectors};
  const auto demands = demandsOn(90, work, 1 << 18).of;
  EXPECT_EQ(std::ranges::max(demands), demands[Demands::Dram]);
  EXPECT_NEAR(2.0 * sectors * 32 / demands[Demands::Dram], 3000, 100);
}

TEST(TimeModel, OccupancyHidesLatencyButNotOneLongBlock) {
  const uint64_t blocks = uint64_t{64} * deviceFor(80).multiprocessors;
  Workload work{.allBlocks = {.cycles = 1000.0 * blocks}, .longestBlock = {.cycles = 1000}};
  const auto latency = [&](unsigned resident) {
    return demandsOn(80, work, blocks, resident).of[Demands::Latency];
  };
  EXPECT_DOUBLE_EQ(latency(2), 4 * latency(8));
  work.longestBlock.cycles = 1e6;
  EXPECT_DOUBLE_EQ(latency(2), latency(8));
}

TEST(TimeModel, ASmallGridLeavesMultiprocessorsIdle) {
  const Workload work{.units = {.issued = 1e6}};
  EXPECT_DOUBLE_EQ(demandsOn(90, work, 1).issue(), 132 * demandsOn(90, work, 132).issue());
}

double timeOf(const Profile &profile) { return predictNanoseconds(demandsOf(deviceFor(86), profile)); }

Profile busyLaunch() {
  return {.work = {.units = {.issued = 1e8}}, .blocks = 8200, .threads = 256, .registers = 64};
}

TEST(TimeModel, ADemandBelowTheBottleneckStillCounts) {
  Profile loading = busyLaunch();
  loading.work.accesses = 1e7;
  EXPECT_GT(timeOf(loading), 1.02 * timeOf(busyLaunch()));
  EXPECT_LT(timeOf(loading), 1.4 * timeOf(busyLaunch()));
}

TEST(TimeModel, SpillsCostFarMoreOnceTheyOverflowTheL2) {
  const auto costOfAByte = [](unsigned bytes) {
    Profile profile = busyLaunch();
    profile.work = {};
    profile.spillBytes = bytes;
    return (timeOf(profile) - launchNanoseconds) / bytes;
  };
  EXPECT_GT(costOfAByte(16), 0);
  EXPECT_GT(costOfAByte(2000), 3 * costOfAByte(16));
}

TEST(TimeModel, ALoneBlockWaitsForItsBusiestScheduler) {
  Profile even = busyLaunch(), uneven = even;
  even.registers = uneven.registers = 96;
  even.threads = 16 * 32;
  uneven.threads = 13 * 32;
  EXPECT_NEAR(timeOf(uneven) / timeOf(even), 16.0 / 13, 0.01);
}

} // namespace
} // namespace hone::model
