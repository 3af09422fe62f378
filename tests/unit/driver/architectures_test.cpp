#include "driver/architectures.h"
#include "driver/command_line.h"
#include "driver/words.h"
#include "support/error.h"

#include <gtest/gtest.h>

namespace hone::driver {
namespace {

/// Each target as "virtual(what is made from it)".
std::string targetsOf(std::string_view line) {
  std::string text;
  for (const CodeTarget &target : resolveTargets(parseCommandLine(splitWords(line)).architectures)) {
    Arguments products;
    for (const ArchitectureName &real : target.machineCode)
      products.push_back("sm_" + real.name());
    if (target.ptx)
      products.emplace_back("ptx");
    text += fmt::format("{}({})", target.virtualArchitecture.name(), joinWords(products));
  }
  return text;
}

TEST(Architectures, ExpandsShorthandsAsNvccDoes) {
  EXPECT_EQ(targetsOf(""), "75(sm_75 ptx)");
  EXPECT_EQ(targetsOf("-arch=sm_86"), "86(sm_86 ptx)");
  EXPECT_EQ(targetsOf("-arch=compute_80"), "80(ptx)");
  EXPECT_EQ(targetsOf("-arch=sm_90a"), "90(ptx)90a(sm_90a ptx)");
  EXPECT_EQ(targetsOf("-arch=all-major"), "75(sm_75)80(sm_80)90(sm_90)100(sm_100)110(sm_110)120(sm_120 ptx)");
}

TEST(Architectures, CompilesEachVirtualArchitectureOnce) {
  EXPECT_EQ(targetsOf("-gencode arch=compute_100,code=sm_100 -gencode=arch=compute_80,code=sm_86 "
                      "--generate-code=arch=compute_80,code=[compute_80,sm_80]"),
            "80(sm_80 sm_86 ptx)100(sm_100)");
  EXPECT_EQ(targetsOf(R"(-gencode 'arch=compute_80,"code=sm_80,compute_80"')"), "80(sm_80 ptx)");
  EXPECT_EQ(targetsOf("-arch=compute_75 -code=sm_75,sm_89"), "75(sm_75 sm_89)");
}

TEST(Architectures, KeepsMachineCodeInTheFamilyOfItsPtx) {
  EXPECT_EQ(targetsOf("-arch=sm_121f"), "121(ptx)121f(sm_121f ptx)");
  EXPECT_EQ(targetsOf("-gencode arch=compute_100f,code=[sm_100,sm_100a,sm_103]"),
            "100f(sm_100a sm_100f sm_103f)");
  EXPECT_THROW(targetsOf("-gencode arch=compute_100f,code=sm_120"), Error);
  EXPECT_THROW(targetsOf("-gencode arch=compute_90a,code=sm_100"), Error);
}

TEST(Architectures, RefusesWhatCannotBeMade) {
  for (const char *line : {"-arch=sm_70", "-arch=sm_80a", "-arch=80", "-arch=sm_80 -code=sm_80",
                           "-gencode arch=compute_80,code=sm_75", "-gencode arch=compute_80"})
    EXPECT_THROW(targetsOf(line), Error) << line;
}

} // namespace
} // namespace hone::driver
