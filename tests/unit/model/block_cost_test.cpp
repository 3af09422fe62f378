#include "model/block_cost.h"
#include "ptx/fragment.h"

#include <gtest/gtest.h>

#include <deque>

namespace hone::model {
namespace {

BlockCost costOf(const std::string &code) {
  const std::string text = ".reg .b32 r<4>; .reg .b64 d<4>;" + code;
  const ptx::Body body = ptx::parseFragment(text).body;
  const size_t size = body.instructions.size();
  return blockCosts(body, std::vector(size, IssueCost{1, 1}), std::vector<unsigned>(size))[0];
}

TEST(BlockCost, CopiesFromOneAddressRegisterDoNotWaitForEachOther) {
  const std::string copy = "cp.async.ca.shared.global [r0], [d0], 4;";
  EXPECT_EQ(costOf(copy + "add.s32 r1, r0, 4;").cycles, costOf(copy + "add.s32 r1, r2, 4;").cycles);
}

TEST(BlockCost, ALoadWaitsForAStoreToASurface) {
  EXPECT_EQ(costOf("ld.global.u32 r0, [d0]; sust.b.1d.b32.trap [d1, {r1}], r0;"
                   "ld.global.u32 r2, [d2]; add.s32 r3, r2, 1;")
                .loadRounds,
            2U);
}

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

} // namespace
} // namespace hone::model
