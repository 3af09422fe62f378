#include "gpu/cubin_reader.h"
#include "gpu/register_fitting.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

namespace hone::gpu {
namespace {

/// A barrier keeps each of `count` values in its register until all are loaded.
std::string sumKernel(unsigned count) {
  std::string ptx =
      fmt::format(".version 9.0\n.target sm_80\n.address_size 64\n.visible .entry sum(.param .u64 p)\n"
                  "{{\n.reg .b64 a;\n.reg .f32 v<{}>;\nld.param.u64 a, [p];\n",
                  count);
  for (unsigned i = 0; i < count; ++i)
    ptx += fmt::format("ld.global.f32 v{}, [a+{}];\n", i, i * 4096);
  ptx += "bar.sync 0;\n";
  for (unsigned i = 0; i < count; ++i)
    ptx += fmt::format("st.global.f32 [a+{}], v{};\n", i * 4096 + 4, i);
  return ptx + "ret;\n}\n";
}

KernelResources resourcesOf(const Assembly &assembly) { return readCubinResources(assembly.cubin).at("sum"); }

TEST(RegisterFitting, KnowsTheStepsOfEachArchitecture) {
  EXPECT_EQ(registerStepBelow(32, 90), 0U);
  EXPECT_EQ(registerStepBelow(33, 90), 32U);
  EXPECT_EQ(registerStepBelow(70, 90), 64U);
  EXPECT_EQ(registerStepBelow(120, 90), 0U);
  EXPECT_EQ(registerStepBelow(40, 86), 0U);
  EXPECT_EQ(registerStepBelow(40, 100), 32U);
  EXPECT_EQ(registerStepBelow(40, 120), 0U);
  EXPECT_EQ(registerStepBelow(64, 75), 0U);
  EXPECT_EQ(registerStepBelow(65, 75), 64U);
}

TEST(RegisterFitting, LeavesAKernelThatSetsItsOwnRegisters) {
  EXPECT_TRUE(capRegisters(".entry k()\n{ ret;\n}", "k", 32, {}));
  EXPECT_FALSE(capRegisters(".entry k()\n{ setmaxnreg.inc.sync.aligned.u32 232;\n}", "k", 32, {}));
}

TEST(RegisterFitting, NeverSpillsToReachAStep) {
  const std::string ptx = sumKernel(34);
  const KernelResources plain = resourcesOf(assemble(Toolkit::find(), ptx, "sm_80", {}));
  ASSERT_EQ(registerStepBelow(plain.registers, 80), 32U);
  const KernelResources fitted = resourcesOf(assembleToFit(Toolkit::find(), ptx, "sm_80", {}));
  EXPECT_EQ(fitted.registers, plain.registers);
  EXPECT_EQ(fitted.stackBytes, 0U);
}

} // namespace
} // namespace hone::gpu
