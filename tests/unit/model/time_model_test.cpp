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

/// Blocks of 256 threads that are alike, of which `resident` fit the registers.
Profile launchOf(const BlockWork &block, uint64_t blocks, unsigned resident = 4) {
  Profile profile{.blocks = blocks, .threads = 256, .registers = 256 / resident};
  profile.work.addBlocks(block, static_cast<double>(blocks));
  return profile;
}

Demands demandsOn(unsigned arch, const Profile &profile) { return demandsOf(deviceFor(arch), profile); }
double timeOn(unsigned arch, const Profile &profile) { return predictNanoseconds(demandsOn(arch, profile)); }

TEST(TimeModel, ComesNearEachDevicesPublishedPeak) {
  constexpr double instructions = 1e6;
  for (const auto [arch, teraflops] :
       {std::pair{75, 8.1}, {80, 19.5}, {86, 35.6}, {90, 66.9}, {100, 74.5}, {120, 104.8}}) {
    const uint64_t blocks = uint64_t{100} * deviceFor(arch).multiprocessors;
    const Profile profile =
        launchOf({.load = {{Pipe::Issue, instructions}, {Pipe::SinglePrecision, instructions}}}, blocks);
    EXPECT_NEAR(2 * 32 * instructions * blocks / timeOn(arch, profile) / 1e3, 0.95 * teraflops,
                0.06 * teraflops)
        << arch;
  }
}

TEST(TimeModel, OccupancyHidesLatencyButNotOneLongBlock) {
  const auto latency = [](unsigned resident, double longest) {
    Profile profile =
        launchOf({.chain = {{Step::Cycles, 1e5}}}, uint64_t{64} * deviceFor(80).multiprocessors, resident);
    profile.work.longestBlock.chain[Step::Cycles] = longest;
    return demandsOn(80, profile)[Limiter::Latency];
  };
  EXPECT_NEAR(latency(2, 1e5) / latency(8, 1e5), 4, 0.01);
  EXPECT_NEAR(latency(2, 1e8) / latency(8, 1e8), 1, 0.01);
}

TEST(TimeModel, ALastWaveOfOneBlockTakesAsLongAsAFullOne) {
  const auto time = [](uint64_t blocks) {
    return timeOn(90, launchOf({.chain = {{Step::Cycles, 1e7}}}, blocks));
  };
  EXPECT_NEAR(time(4 * 132 + 1) / time(4 * 132), 2, 0.01);
  EXPECT_NEAR(time(1) / time(4 * 132), 1, 0.01);
}

TEST(TimeModel, IdleBlocksDoNotShareTheWorkOfBusyOnes) {
  const BlockWork busy{.load = {{Pipe::Issue, 1e7}}};
  Profile mixed = launchOf(busy, 10);
  mixed.blocks = 1000;
  mixed.work.addBlocks({.load = {{Pipe::Issue, 8}}}, 990);
  EXPECT_NEAR(timeOn(90, mixed) / timeOn(90, launchOf(busy, 10)), 1, 0.01);
}

Profile busyLaunch() { return launchOf({.load = {{Pipe::Issue, 1e4}}}, 8200); }

TEST(TimeModel, ADemandBelowTheLimiterStillCounts) {
  Profile loading = busyLaunch();
  loading.work.allBlocks.load[Pipe::LoadStore] = 8e6;
  EXPECT_EQ(nameOf(limiterOf(demandsOn(86, loading))), "issue");
  EXPECT_GT(timeOn(86, loading), 1.02 * timeOn(86, busyLaunch()));
  EXPECT_LT(timeOn(86, loading), 1.4 * timeOn(86, busyLaunch()));
}

TEST(TimeModel, SpillsCostByTheirLoopAndFarMoreOnceTheyOverflowTheL2) {
  const auto costOf = [](unsigned words, unsigned depth) {
    Profile profile = launchOf({.load = {{Pipe::Issue, 8 * 1e5}}}, 8200);
    profile.code[0].others = profile.code[1].others = 1000;
    const double without = timeOn(86, profile);
    profile.code[depth].wordsSpilled = profile.code[depth].wordsRefilled = words;
    return (timeOn(86, profile) - without) / words;
  };
  EXPECT_GT(costOf(4, 0), 0);
  EXPECT_GT(costOf(4, 1), 50 * costOf(4, 0));
  EXPECT_GT(costOf(500, 1), 10 * costOf(4, 1));
}

TEST(TimeModel, ALoneBlockWaitsForItsBusiestScheduler) {
  Profile even = busyLaunch(), uneven = even;
  even.registers = uneven.registers = 96;
  even.threads = 16 * 32;
  uneven.threads = 13 * 32;
  EXPECT_NEAR(demandsOn(86, uneven)[Limiter::Issue] / demandsOn(86, even)[Limiter::Issue], 16.0 / 13, 0.01);
}

TEST(CacheModel, AReuseMissesOnceTheResidentBlocksOverflowTheCache) {
  // Each block reads its own 64 KiB twice.
  Locality locality;
  const Touches pass{{Touch::Lines, 512}, {Touch::SectorsRead, 2048}};
  locality.withinBlocks.firsts = locality.withinBlocks.reuses.at(512) = locality.acrossBlocks.compulsory =
      pass;
  const auto reads = [&](double onL1, double onL2) {
    const Traffic traffic = trafficOf(locality, 1, {256 << 10, 32 << 20, onL1, onL2});
    return std::pair(traffic.l2[Touch::SectorsRead] / 2048, traffic.dram[Touch::SectorsRead] / 2048);
  };
  EXPECT_EQ(reads(2, 200), std::pair(1.0, 1.0));
  EXPECT_EQ(reads(8, 200), std::pair(2.0, 1.0));
  EXPECT_EQ(reads(8, 800), std::pair(2.0, 2.0));
}

} // namespace
} // namespace hone::model
