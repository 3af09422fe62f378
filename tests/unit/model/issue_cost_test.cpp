#include "model/issue_cost.h"

#include <gtest/gtest.h>

namespace hone::model {
namespace {

/// r0 to r3, d0 to d3 and p0 to p3 start as values of the thread, and only r, d and p are used at the end.
std::vector<IssueCost> costsOf(const std::string &code, unsigned arch = 90) {
  const ptx::Module module = ptx::parseModule(
      ".version 8.0 .target sm_90 .address_size 64 .entry k(.param .u64 pointer, .param .u32 count) {"
      ".reg .b32 r, r<8>; .reg .b64 d, d<8>; .reg .pred p, p<8>; .shared .align 16 .b8 tile[1024];"
      "ld.local.v4.u32 {r0, r1, r2, r3}, [d7]; ld.local.v2.u64 {d0, d1}, [d7]; ld.local.v2.u64 {d2, d3}, "
      "[d7+64];"
      "elect.sync p0|p1, r0; elect.sync p2|p3, r0;" +
      code + "@p st.global.u32 [d], r; }");
  return issueCosts(ptx::parseBody(module.functions[0]), {.arch = arch});
}

float sumOf(const std::vector<IssueCost> &costs) {
  float sum = 0;
  for (const IssueCost &cost : costs)
    sum += cost.issued;
  return sum;
}

float costOf(const std::string &code, unsigned arch = 90) {
  return sumOf(costsOf(code, arch)) - sumOf(costsOf("", arch));
}

TEST(IssueCost, FollowsWidthAndOperands) {
  EXPECT_EQ(costOf("add.s32 r, r1, r2;"), 1);
  EXPECT_EQ(costOf("add.s64 d, d1, d2;"), 2);
  EXPECT_EQ(costOf("and.b64 d, d1, -4;"), 1);
  EXPECT_EQ(costOf("mov.u32 r, %tid.x;"), 1);
  EXPECT_GT(costOf("vadd4.s32.s32.s32.sat r, r0, r1, r2;"), 5);
  EXPECT_GE(costOf("div.s32 r, r1, r2;"), 20);
  EXPECT_LT(costOf("div.s32 r, r1, 7;"), costOf("div.s32 r, r1, r2;"));
  EXPECT_GT(costOf("div.u64 d, d1, d2;"), 2 * costOf("div.u32 r, r1, r2;"));
  EXPECT_LT(costOf("div.approx.ftz.f32 r, r1, r2;"), costOf("div.rn.ftz.f32 r, r1, r2;"));
}

TEST(IssueCost, CoordinatesAndAccumulatorsAreUsed) {
  const std::string copy = "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [d4, {r4, r1}], [tile];";
  EXPECT_EQ(costOf("popc.b32 r4, r0; add.s64 d4, d1, d2;" + copy) - costOf(copy), 1 + 2);
  EXPECT_EQ(costOf("popc.b32 r4, r0; wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {r4, r}, d0, d1, 1, "
                   "1, 1, 0, 0;"),
            2);
}

TEST(IssueCost, CopiesRepeatsAndUnusedResultsAreFree) {
  EXPECT_EQ(costOf("cvta.to.global.u64 d4, d0; mov.b64 d, d4; cvt.u32.u64 r, d1;"), 0);
  EXPECT_EQ(costOf("shr.u64 d4, d0, 32; cvt.u32.u64 r, d4;"), 0);
  EXPECT_EQ(costOf("popc.b32 r, r0; mul.hi.u32 r4, r1, r2; mul.hi.u32 r5, r4, r2;"), 1);
  EXPECT_EQ(costOf("mul.hi.u32 r4, r1, r2; mul.hi.u32 r5, r1, r2; mul.hi.u32 r, r4, r5;"), 2);
  EXPECT_EQ(costOf("mul.hi.u32 r4, r1, r2; popc.b32 r1, r0; mul.hi.u32 r5, r1, r2; mul.hi.u32 r, r4, r5;"),
            4);
  EXPECT_EQ(costOf("mov.u32 r4, %clock; mov.u32 r5, %clock; mul.hi.u32 r, r4, r5;"), 3);
}

TEST(IssueCost, NewerDevicesLoadEachParameterOnce) {
  const std::string code = "ld.param.u32 r4, [count]; mul.hi.u32 r5, r4, r0; mul.hi.u32 r, r4, r5;";
  EXPECT_EQ(costOf(code, 75), 2);
  EXPECT_EQ(costOf(code, 90), 3);
}

TEST(IssueCost, LiteralsThatDoNotFitAreMoved) {
  EXPECT_EQ(costOf("mul.rn.f64 d, d0, 0d4000000000000000;"), 1);
  EXPECT_EQ(costOf("mul.rn.f64 d, d0, 0d3FB999999999999A;"), 3);
  EXPECT_EQ(costOf("st.global.u32 [d0], 0;"), 1);
  EXPECT_EQ(costOf("st.global.u32 [d0], 5;"), 2);
}

TEST(IssueCost, ADivisorsReciprocalIsPaidForOnce) {
  const float full = costOf("div.s32 r, r1, r2;");
  const float again = costOf("div.s32 r4, r1, r2; div.s32 r, r4, r2;") - full;
  EXPECT_LT(again, 0.7 * full);
  const float loop = costOf("loop: @p0 bra loop;");
  EXPECT_EQ(costOf("loop: div.s32 r, r, r2; @p0 bra loop;"), full + loop);
  EXPECT_EQ(costsOf("loop: div.s32 r, r, r2; @p0 bra loop;").end()[-4].issued, again);
  EXPECT_EQ(costOf("loop: div.s32 r, r2, r; @p0 bra loop;"), full + loop);
}

TEST(IssueCost, FusesWhatPtxasFuses) {
  const std::string multiply = "mul.wide.s32 d4, r0, 4;", add = "add.s64 d, d2, d4;";
  EXPECT_EQ(costOf(multiply + add), 1);
  EXPECT_EQ(costOf(multiply + add + "st.u64 [d1], d4;"), 3) << "the product is needed by itself";
  EXPECT_EQ(costOf("cvt.s64.s32 d4, r0; shl.b64 d5, d4, 2; add.s64 d, d2, d5;"), 3);
  EXPECT_EQ(costOf("add.s64 d, d0, 16;"), 0) << "it becomes the store's offset";
  EXPECT_EQ(costOf("neg.f32 r4, r0; setp.lt.f32 p, r4, r1;"), 1);
  EXPECT_EQ(costOf("mul.f32 r4, r0, r1; add.f32 r, r4, r2;"), 1);
  EXPECT_EQ(costOf("mul.rn.f32 r4, r0, r1; add.rn.f32 r, r4, r2;"), 2);
  EXPECT_EQ(costOf("setp.lt.s32 p4, r0, r1; and.pred p, p4, p0;"), 1);
  EXPECT_EQ(costOf("add.rn.f32 r4, r0, r1; selp.f32 r, r4, r0, p0;"), 1);
  EXPECT_EQ(costOf("atom.add.s32 r4, [d0], r0; add.s32 r, r4, r2;"), 2);
}

TEST(IssueCost, ASharedAddressCostsTheSameInBothWidths) {
  EXPECT_EQ(costOf("cvt.s64.s32 d4, r0; shl.b64 d5, d4, 2; add.s64 d6, d1, d5; ld.shared.u32 r, [d6];"),
            costOf("shl.b32 r4, r0, 2; add.s32 r5, r1, r4; ld.shared.u32 r, [r5];"));
}

TEST(IssueCost, AlignedNeighboursInSharedMemoryAreOneAccess) {
  const auto merged = [](const std::string &shift, const std::string &between = {}) {
    return std::ranges::count(costsOf("shl.b32 r4, r0, " + shift +
                                      "; ld.shared.u32 r, [r4]; ld.shared.u32 r5, [r4+4];" + between +
                                      "ld.shared.u32 r6, [r4+8]; ld.shared.u32 r7, [r4+12];"),
                              true, &IssueCost::skipsMemory);
  };
  EXPECT_EQ(merged("4"), 3);
  EXPECT_EQ(merged("3"), 2);
  EXPECT_EQ(merged("2"), 0);
  EXPECT_EQ(merged("4", "bar.sync 0;"), 2);
  EXPECT_EQ(merged("4", "mbarrier.try_wait.shared.b64 p4, [tile], d0;"), 2);
  EXPECT_EQ(std::ranges::count(
                costsOf("ld.acquire.cta.shared.u32 r, [tile]; ld.acquire.cta.shared.u32 r5, [tile+4];"), true,
                &IssueCost::skipsMemory),
            0);
}

TEST(IssueCost, AtomicsOnOneAddressAreCombined) {
  EXPECT_GT(costOf("ld.param.u64 d4, [pointer]; red.global.add.u32 [d4], r0;", 75), 5);
  EXPECT_EQ(costOf("red.global.add.u32 [d0], r0;"), 1);
}

TEST(IssueCost, AShortArmIsPaidForByItsBranch) {
  const std::vector<IssueCost> costs = costsOf("@p0 bra skip; popc.b32 r, r0; popc.b32 r, r; skip:");
  const auto branch = costs.end() - 5;
  EXPECT_EQ(branch[0].issued, 2);
  EXPECT_EQ(branch[1].issued + branch[2].issued, 0);
}

TEST(IssueCost, LanesThatMayPartMustMeetAgain) {
  const std::string branch = "setp.eq.u32 p4, r4, 7; @p4 bra skip; div.u32 r, r0, r1; skip:";
  EXPECT_EQ(costOf("mov.u32 r4, %tid.x;" + branch) - costOf("mov.u32 r4, %ctaid.x;" + branch), 2);
}

TEST(IssueCost, DoesNotDependOnTheOrderOfBlocks) {
  const std::string head = "head: div.u32 r, r, r1; @p0 bra latch; div.u32 r, r0, r;",
                    latch = "latch: popc.b32 r, r;";
  EXPECT_EQ(costOf(head + latch + "@p1 bra head;"),
            costOf("bra.uni head;" + latch + "@p1 bra head; bra.uni end;" + head + "bra.uni latch; end:"));
}

TEST(IssueCost, ShortCountedLoopsAreUnrolledUnlessMarked) {
  const std::string body = "ld.global.u32 r, [d0]; add.s32 r5, r5, 4; setp.ne.s32 p4, r5, 400; @p4 bra loop;";
  const auto saving = [&](const std::string &start) {
    return costOf(start + "loop: .pragma \"nounroll\";" + body) - costOf(start + "loop:" + body);
  };
  EXPECT_EQ(saving("mov.u32 r5, 0;"), 3 * 0.75F);
  EXPECT_LT(saving("mov.u32 r5, r0;"), 0) << "an unknown count takes tests for the remainders";
}

TEST(IssueCost, SurvivesOddCode) {
  for (const char *code : {"loop: bra loop;", "@p0 bra b; a: add.s32 r, r, 1; b: @p1 bra a;", "mov.u32 r, r;",
                           "add.s32 r, r, r;", "add r, r0;", "ld r;", "selp r, r0;", "exit; bfi r, 32;"})
    EXPECT_GE(sumOf(costsOf(code)), 0) << code;
}

} // namespace
} // namespace hone::model
