#include "gpu/large_blocks.h"
#include "gpu/register_fitting.h"
#include "shim/twin_suffix.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

namespace hone::gpu {
namespace {

bool getsTwin(const std::string &ptx, bool relocatable = false) {
  return withTwins(ptx, {}, relocatable).find(fmt::format("k{}(", shim::twinSuffix)) != std::string::npos;
}

TEST(KernelEdits, GoWhereThePtxIsAndNotWhereItsWordsAre) {
  const std::string before = ".file 1 \"a \\\" .entry b() { setmaxnreg\"\n// .entry c()\n"
                             ".visible .entry k();\n.weak .entry k(.param .u32 p) .pragma \"nounroll\";",
                    after = " /* .maxntid 1 */ {\n{\n}\nret; }";
  EXPECT_EQ(withCaps(before + after, {{"k", 32}, {"b", 32}, {"c", 32}}), before + "\n.maxnreg 32" + after);
}

TEST(KernelEdits, LeaveBoundedKernelsAndMalformedTextAlone) {
  for (const char *ptx : {".entry k() .maxntid 64 { ret; }", ".entry k() { { ret; }"})
    EXPECT_EQ(withCaps(ptx, {{"k", 32}}), ptx);
}

TEST(Twins, HaveLabelsOfTheirOwn) {
  const auto body = [](const char *label) {
    return fmt::format("{{ .loc 1 2 3, function_name $L__info_string0, inlined_at 1 1 1\n"
                       "{0}: {{ flag: bra flag; }} ld.u32 %r1, [flag]; bra {0}; }}",
                       label);
  };
  const std::string ptx = ".visible .entry k()\n" + body("$L__BB0_1");
  EXPECT_EQ(withTwins(ptx, {}, false), fmt::format("{}\n.visible .entry k{}()\n.maxnreg 64\n{}", ptx,
                                                   shim::twinSuffix, body("$L__BB0_1$twin")));
}

TEST(Twins, AreMadeOfAKernelThatIsNamedLikeAnOpcode) {
  for (const char *name : {"add", "setmaxnreg"})
    EXPECT_NE(withTwins(fmt::format(".entry {}() {{ add.s32 %r1, %r1, 1; }}", name), {}, false)
                  .find(shim::twinSuffix),
              std::string::npos);
}

TEST(Twins, AreNotMadeOfAKernelWhoseAddressIsTaken) {
  const std::string kernel = ".entry k() { ret; }\n";
  EXPECT_TRUE(getsTwin(kernel + "// see k;\n.section .debug_info { .b64 k }"));
  EXPECT_FALSE(getsTwin(kernel + ".func f() { mov.u64 %rd1, k; }"));
  EXPECT_FALSE(getsTwin(kernel + ".global .u64 table[1] = {k};"));
}

TEST(Twins, AreNotMadeOfRelocatableCodeThatCalls) {
  EXPECT_TRUE(getsTwin(".entry k() { call.uni (r), vprintf, (a, b); }", true));
  EXPECT_TRUE(getsTwin(".entry k() { call f, (); }", false));
  EXPECT_FALSE(getsTwin(".entry k() { call f, (); }", true));
}

} // namespace
} // namespace hone::gpu
