#include "protocol/messages.h"
#include "support/error.h"

#include <gtest/gtest.h>

namespace hone::protocol {
namespace {

const TypicalLaunch launch{{6, 5, 1}, {32, 4, 1}, 100};

uint64_t valueOf(std::string_view text) { return launch.evaluate(Formula::parse(text)).value(); }

TEST(Formula, ReadsTheLaunch) {
  const LaunchShape shape;
  EXPECT_EQ(launch.evaluate(shape.blocks() * shape.blockThreads() + shape.sharedBytes), 30 * 128 + 100);
  EXPECT_EQ(valueOf("grid.x 4 % 2 =="), 1U);
  EXPECT_EQ(valueOf("grid.y block.y min 3 <="), 0U);
}

TEST(Formula, NeitherWrapsNorTraps) {
  EXPECT_EQ(valueOf("18446744073709551615 1 +"), UINT64_MAX);
  EXPECT_EQ(valueOf("4294967296 4294967296 *"), UINT64_MAX);
  EXPECT_EQ(valueOf("1 2 -"), 0U);
  EXPECT_EQ(valueOf("1 0 /"), 0U);
  EXPECT_EQ(valueOf("1 0 %"), 0U);
}

TEST(Formula, ATypicalLaunchKnowsNeitherArgumentsNorTheDevice) {
  for (const char *text : {"arg1+8:4", "left:arg0+0", "resident 1 +"})
    EXPECT_EQ(launch.evaluate(Formula::parse(text)), std::nullopt) << text;
}

TEST(Formula, ItsTextReadsBackAsItself) {
  const std::string text = "arg2+16:4 left:arg0+8 shared - resident min / block.z grid.y * <=";
  EXPECT_EQ(Formula::parse(text).text(), text);
}

TEST(Formula, RefusesOtherText) {
  std::string deep = "1";
  for (int level = 0; level < 16; ++level)
    deep.insert(0, "1 ").append(" +");
  for (const std::string text : {"", "+", "1 +", "1 2", "grid.w", "-1", "1x", "arg0+0:9", deep.c_str()})
    EXPECT_THROW(Formula::parse(text), Error) << text;
}

} // namespace
} // namespace hone::protocol
