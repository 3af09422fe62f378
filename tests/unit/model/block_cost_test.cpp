#include "model/block_cost.h"
#include "ptx/fragment.h"

#include <gtest/gtest.h>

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

} // namespace
} // namespace hone::model
