#include "model/block_cost.h"
#include "model/time_model.h"

#include <gtest/gtest.h>

#include <deque>

namespace hone::model {
namespace {

const gpu::Device &deviceFor(unsigned arch) { return gpu::productNamed("sm_" + std::to_string(arch)); }

/// Of two basic blocks.
std::vector<BlockCost> costsOf(const std::string &first, const std::string &second = {}) {
  const auto bodyOf = [](const std::string &code) {
    static std::deque<ptx::Module> modules;
    modules.push_back(ptx::parseModule(".version 8.0 .target sm_80 .address_size 64 .entry k() { .reg .b32 "
                                       "r<4>; .reg .b64 d<4>;" +
                                       code + "}"));
    return ptx::parseBody(modules.back().functions[0]);
  };
  const ptx::Body body = bodyOf(first + second + "st.local.v4.u32 [d3], {r0, r1, r2, r3};");
  std::vector<unsigned> blockOf(bodyOf(first).instructions.size() - 1, 0);
  blockOf.resize(body.instructions.size(), 1);
  return blockCosts(body, issueCosts(body, {}), blockOf);
}

TEST(BlockCost, IndependentLoadsAreWaitedForTogether) {
  EXPECT_EQ(costsOf("ld.global.u32 r0, [d0]; ld.global.u32 r1, [d1]; add.u32 r2, r0, r1;")[0].loadRounds, 1U);
  EXPECT_EQ(costsOf("ld.global.u64 d1, [d0]; ld.global.u32 r1, [d1]; add.u32 r2, r0, r1;")[0].loadRounds, 2U);
  EXPECT_EQ(costsOf("ld.shared.u32 r0, [d0]; add.u32 r2, r0, r1;")[0].loadRounds, 0U);
}

TEST(BlockCost, ALoadStaysBehindAStoreThatMayFeedIt) {
  const auto rounds = [](const std::string &load) {
    return costsOf("ld.global.u32 r0, [d0]; st.global.u32 [d1], r0;" + load + "add.u32 r2, r1, 1;")[0]
        .loadRounds;
  };
  EXPECT_EQ(rounds("ld.global.u32 r1, [d0+4];"), 2U);
  EXPECT_EQ(rounds("ld.global.nc.u32 r1, [d0+4];"), 1U);
  EXPECT_EQ(rounds("ld.global.u32 r1, [d1+4];"), 1U);
}

TEST(BlockCost, ALoadIsWaitedForWhereItIsUsed) {
  const std::vector<BlockCost> costs = costsOf("ld.global.u32 r0, [d0];", "add.u32 r1, r0, 1;");
  EXPECT_EQ(costs[0].loadRounds, 0U);
  EXPECT_EQ(costs[1].loadRounds, 1U);
}

TEST(BlockCost, AChainTakesLongerThanItsInstructionsApart) {
  EXPECT_GT(costsOf("add.rn.f32 r1, r0, r0; add.rn.f32 r2, r1, r1; add.rn.f32 r3, r2, r2;")[0].cycles,
            2 * costsOf("add.rn.f32 r1, r0, r0; add.rn.f32 r2, r0, r0; add.rn.f32 r3, r0, r0;")[0].cycles);
}

TEST(TimeModel, ReachesEachDevicesPublishedPeak) {
  constexpr double operations = 1e12, instructions = operations / 2 / 32;
  for (const auto [arch, teraflops] :
       {std::pair{75, 8.1}, {80, 19.5}, {86, 35.6}, {90, 66.9}, {100, 74.5}, {120, 104.8}}) {
    const Workload work{.units = {.issued = instructions, .singlePrecision = instructions}};
    const gpu::Device &device = deviceFor(arch);
    EXPECT_NEAR(operations / boundTime(device, work, uint64_t{100} * device.multiprocessors, 8).issue / 1e3,
                teraflops, 0.1);
  }
}

TEST(TimeModel, ACopyIsBoundByDram) {
  constexpr uint64_t sectors = 1 << 25;
  const Workload work{.wavefronts = sectors / 2,
                      .l2SectorsRead = sectors,
                      .l2SectorsWritten = sectors,
                      .dramSectorsRead = sectors,
                      .dramSectorsWritten = sectors};
  EXPECT_NEAR(2.0 * sectors * 32 / boundTime(deviceFor(90), work, 1 << 20, 8).modelled(), 3000, 100);
}

TEST(TimeModel, OccupancyHidesLatencyButNotOneLongBlock) {
  const gpu::Device &device = deviceFor(80);
  const uint64_t blocks = uint64_t{64} * device.multiprocessors;
  Workload work{.allBlocks = {.cycles = 1000.0 * blocks}, .longestBlock = {.cycles = 1000}};
  EXPECT_DOUBLE_EQ(boundTime(device, work, blocks, 2).latency,
                   4 * boundTime(device, work, blocks, 8).latency);
  work.longestBlock.cycles = 1e6;
  EXPECT_DOUBLE_EQ(boundTime(device, work, blocks, 2).latency, boundTime(device, work, blocks, 8).latency);
}

TEST(TimeModel, ASmallGridLeavesMultiprocessorsIdle) {
  const Workload work{.units = {.issued = 1e6}};
  EXPECT_DOUBLE_EQ(boundTime(deviceFor(90), work, 1, 8).issue,
                   132 * boundTime(deviceFor(90), work, 132, 8).issue);
}

} // namespace
} // namespace hone::model
