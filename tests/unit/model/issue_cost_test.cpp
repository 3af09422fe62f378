#include "model/issue_cost.h"

#include <gtest/gtest.h>

#include <numeric>

namespace hone {
namespace {

float costOf(const std::string &code) {
  const ptx::Module module = ptx::parseModule(".version 8.0 .target sm_80 .address_size 64 .entry k(.param "
                                              ".u64 p) { .reg .b32 r<4>; .reg .b64 d<4>;" +
                                              code + "}");
  const std::vector<float> costs = issueCosts(ptx::parseBody(module.functions[0]));
  return std::accumulate(costs.begin(), costs.end() - 1, 0.0F);
}

TEST(IssueCost, MovesAndParametersAreFree) {
  EXPECT_EQ(
      costOf("ld.param.u64 d0, [p]; cvta.to.global.u64 d1, d0; mov.u32 r0, %ntid.x; cvt.u32.u64 r1, d1;"), 0);
  EXPECT_EQ(costOf("mov.u32 r0, %tid.x;"), 1);
  EXPECT_EQ(costOf("ld.global.nc.v2.u32 {r0, r1}, [d0];"), 1);
}

TEST(IssueCost, FollowsWidthAndOperands) {
  EXPECT_EQ(costOf("add.s32 r0, r1, r2;"), 1);
  EXPECT_EQ(costOf("add.s64 d0, d1, d2;"), 2);
  EXPECT_GE(costOf("div.s32 r0, r1, r2;"), 20);
  EXPECT_LT(costOf("div.s32 r0, r1, 7;"), costOf("div.s32 r0, r1, r2;"));
  EXPECT_GT(costOf("div.u64 d0, d1, d2;"), 2 * costOf("div.u32 r0, r1, r2;"));
  EXPECT_LT(costOf("div.approx.ftz.f32 r0, r1, r2;"), costOf("div.rn.ftz.f32 r0, r1, r2;"));
}

TEST(IssueCost, ADivisorsReciprocalIsPaidForOnce) {
  const std::string divide = "div.s32 r0, r1, r2;";
  const float full = costOf(divide), again = costOf(divide + divide) - full;
  EXPECT_LT(again, 0.7 * full);
  EXPECT_EQ(costOf("loop:" + divide + "bra loop;"), again + 1);
  EXPECT_EQ(costOf("loop:" + divide + "mov.u32 r2, r0; bra loop;"), full + 1);
  EXPECT_EQ(costOf(divide + "mov.u32 r2, r0;" + divide), 2 * full);
}

TEST(IssueCost, FusesWhatPtxasFuses) {
  const std::string multiply = "mul.wide.s32 d0, r0, 4;", add = "add.s64 d1, d2, d0;";
  EXPECT_EQ(costOf(multiply + add), 1);
  EXPECT_EQ(costOf(multiply + add + "add.s64 d3, d3, d0;"), 2);
  EXPECT_EQ(costOf(multiply + add + "st.u64 [d1], d0;"), 4) << "the product is needed by itself";
  EXPECT_EQ(costOf(multiply + "loop:" + add + "bra loop;"), 4)
      << "the product is made once, outside the loop";
  EXPECT_EQ(costOf("atom.add.s32 r0, [d0], 1; add.s32 r1, r0, r2;"), 2);
}

} // namespace
} // namespace hone
