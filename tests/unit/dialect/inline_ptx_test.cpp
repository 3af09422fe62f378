#include "dialect/inline_ptx.h"

#include <gtest/gtest.h>

namespace hone::dialect {
namespace {

TEST(InlinePtx, EscapesNamesAndLeavesOperands) {
  EXPECT_EQ(escapeRegisterNames("mov.u32 %0, %laneid;"), "mov.u32 %0, %%laneid;");
  EXPECT_EQ(escapeRegisterNames("@%p1 add %[sum], %%r1, %12; %"), "@%%p1 add %[sum], %%r1, %12; %");
}

TEST(InlinePtx, UnescapesEachPairOnce) { EXPECT_EQ(unescapePercents("%%r1, %tid.x %%"), "%r1, %tid.x %"); }

} // namespace
} // namespace hone::dialect
