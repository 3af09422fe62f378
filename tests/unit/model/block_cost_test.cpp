#include "model/block_cost.h"
#include "ptx/control_flow.h"
#include "ptx/module.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

namespace hone::model {
namespace {

/// Results are kept by a store at the end.
BodyCost costOf(const std::string &code) {
  const std::string text = ".version 8.0 .target sm_80 .address_size 64 .entry k() { .reg .b32 r<40>; .reg "
                           ".b64 d<4>; .reg .pred p;" +
                           code + "st.volatile.shared.v4.u32 [d3], {r0, r1, r2, r3}; }";
  const ptx::Module module = ptx::parseModule(text);
  const ptx::Body body = ptx::parseBody(module.functions[0]);
  const auto endsBlock = [](const ptx::Instruction &last) {
    return last.is(ptx::Opcode::Bra, ptx::Opcode::Bar);
  };
  return bodyCost(body, issueCosts(body, {}), ptx::splitIntoBlocks(body, endsBlock));
}

Region regionOf(const std::string &code) { return costOf(code).blocks[0].region.value(); }
double cyclesOf(const std::string &code) { return regionOf(code).chain[Step::Cycles]; }

TEST(BlockCost, CopiesFromOneAddressRegisterDoNotWaitForEachOther) {
  const std::string copy = "cp.async.ca.shared.global [r0], [d0], 4;";
  EXPECT_EQ(cyclesOf(copy + "add.s32 r1, r0, 4;"), cyclesOf(copy + "add.s32 r1, r2, 4;"));
}

TEST(BlockCost, IndependentLoadsAreWaitedForTogether) {
  EXPECT_EQ(regionOf("ld.global.u32 r0, [d0]; ld.global.u32 r1, [d1]; add.u32 r2, r0, r1;").rounds, 1U);
  EXPECT_EQ(regionOf("ld.global.u64 d1, [d0]; ld.global.u32 r1, [d1]; add.u32 r2, r0, r1;").rounds, 2U);
  EXPECT_EQ(regionOf("ld.shared.u32 r0, [d0]; add.u32 r2, r0, r1;").rounds, 0U);
}

TEST(BlockCost, OnlySoManyLoadsAreInFlight) {
  const auto rounds = [](unsigned loads) {
    std::string code;
    for (unsigned load = 0; load < loads; ++load)
      code += fmt::format("ld.global.u32 r{0}, [d0+{1}]; add.u32 r0, r0, r{0};", load + 4, load * 128);
    return regionOf(code).rounds;
  };
  EXPECT_EQ(rounds(mostLoadsInFlight), 1U);
  EXPECT_EQ(rounds(mostLoadsInFlight + 1), 2U);
}

TEST(BlockCost, ALoadStaysBehindAStoreThatMayFeedItAndBehindAnExactDivision) {
  const auto rounds = [](const std::string &between, const std::string &load) {
    return regionOf("ld.global.u32 r0, [d0];" + between + load + "add.u32 r2, r1, 1;").rounds;
  };
  const std::string store = "st.global.u32 [d1], r0;", load = "ld.global.u32 r1, [d0+4];";
  EXPECT_EQ(rounds(store, load), 2U);
  EXPECT_EQ(rounds(store, "ld.global.nc.u32 r1, [d0+4];"), 1U);
  EXPECT_EQ(rounds(store, "ld.global.u32 r1, [d1+4];"), 1U);
  EXPECT_EQ(rounds("sust.b.1d.b32.trap [d1, {r5}], r0;", load), 2U);
  EXPECT_EQ(rounds("div.rn.f32 r3, r0, r5;", load), 2U);
  EXPECT_EQ(rounds("div.approx.f32 r3, r0, r5;", load), 1U);
}

TEST(BlockCost, ALoadIsWaitedForWhereItIsUsed) {
  const BodyCost cost = costOf("ld.global.u32 r0, [d0]; bar.sync 0; add.u32 r1, r0, 1;");
  EXPECT_EQ(cost.accesses[0].value().round, AccessCost::leftInFlight);
  EXPECT_EQ(cost.blocks[0].region.value().rounds, 0U);
  EXPECT_EQ(cost.blocks[1].region.value().needs, Region::Needs::WithItsOwn);
}

TEST(BlockCost, AShortArmJoinsTheRegionOfItsBranch) {
  const BodyCost cost = costOf("ld.global.u32 r0, [d0]; setp.eq.u32 p, r5, 0; @p bra skip; ld.global.u32 r1, "
                               "[d1]; skip: add.u32 r2, r0, r1;");
  EXPECT_EQ(
      std::ranges::count_if(cost.blocks, [](const BlockCost &block) { return block.region.has_value(); }), 1);
  EXPECT_EQ(cost.blocks[0].region.value().rounds, 1U);
}

TEST(BlockCost, AChainTakesLongerThanItsInstructionsApart) {
  EXPECT_GT(cyclesOf("add.rn.f32 r1, r0, r0; add.rn.f32 r2, r1, r1; add.rn.f32 r3, r2, r2;"),
            1.5 * cyclesOf("add.rn.f32 r1, r0, r0; add.rn.f32 r2, r0, r5; add.rn.f32 r3, r0, r6;"));
}

TEST(BlockCost, AMatrixProductLoadsTheTensorCoresByItsShapeAndType) {
  const auto multiplyAdds = [](const std::string &form) {
    return costOf("mma.sync.aligned." + form +
                  " {r0, r1, r2, r3}, {r4, r5, r6, r7}, {r8, r9}, {r0, r1, r2, r3};")
        .blocks[0]
        .load[Pipe::Tensor];
  };
  EXPECT_EQ(multiplyAdds("m16n8k16.row.col.f32.f16.f16.f32"), 2048);
  EXPECT_EQ(multiplyAdds("m16n8k8.row.col.f32.tf32.tf32.f32"), 2048);
  EXPECT_EQ(multiplyAdds("m16n8k32.row.col.s32.s8.s8.s32"), 2048);
}

} // namespace
} // namespace hone::model
