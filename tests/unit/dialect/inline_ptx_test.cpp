#include "dialect/inline_ptx.h"

#include <gtest/gtest.h>

namespace hone::dialect {
namespace {

TEST(InlinePtx, SplicingAnOperandRenumbersTheLaterOnes) {
  EXPECT_EQ(spliceOperand("cvt$1.s32 $0, $2, $10; // $$1", 1, ".rn"), "cvt.rn.s32 ${0}, ${1}, ${9}; // $$1");
  EXPECT_EQ(spliceOperand("$0${1}", 1, "32$"), "${0}32$$");
}

TEST(InlinePtx, EscapesNamesAndLeavesOperands) {
  EXPECT_EQ(escapeRegisterNames("mov.u32 %0, %laneid;"), "mov.u32 %0, %%laneid;");
  EXPECT_EQ(escapeRegisterNames("@%p1 add %[sum], %%r1, %12; %"), "@%%p1 add %[sum], %%r1, %12; %");
}

TEST(InlinePtx, UnescapesEachPairOnce) { EXPECT_EQ(unescapePercents("%%r1, %tid.x %%"), "%r1, %tid.x %"); }

} // namespace
} // namespace hone::dialect
