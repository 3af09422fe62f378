#include "spaces.h"

#include <gtest/gtest.h>

namespace hone::tune {
namespace {

std::vector<std::string> flagsOfAll(const Space &space) {
  std::vector<std::string> all;
  for (const Configuration configuration : space.configurations())
    all.push_back(space.flagsOf(configuration));
  return all;
}

TEST(Space, HoldsWhatMeetsTheConditions) {
  const Space space = spaceOf({"[4, 6, 4]", "range(4)"}, {"a % b == 0", "b > 1"});
  EXPECT_EQ(flagsOfAll(space), (std::vector<std::string>{"-Da=4 -Db=2", "-Da=6 -Db=2", "-Da=6 -Db=3"}));
  EXPECT_EQ(space.flagsOf(space.preferred()), "-Da=4 -Db=2");
  EXPECT_EQ(space.flagsOf(space.changed(space.configurations().back(), 0, 0)), "-Da=4 -Db=3");
}

TEST(Space, ASparseOneIsNotWalkedInFull) {
  const Space space = spaceOf({"range(200)", "range(200)", "range(200)", "range(200)", "range(200)"},
                              {"a == b", "b == c", "c == d", "d == e"});
  EXPECT_EQ(space.configurations().size(), 200U);
}

TEST(Space, OneTooLargeToListIsSampled) {
  const Space space = spaceOf({"range(5000)", "range(5000)"}, {"a % 2 == 0"});
  EXPECT_TRUE(space.isSample());
  EXPECT_NEAR(space.configurations().size(), 65536, 1000);
  EXPECT_EQ(space.flagsOf(space.preferred()), "-Da=0 -Db=0");
  EXPECT_TRUE(std::ranges::all_of(space.configurations(),
                                  [&](Configuration one) { return space.positionIn(one, 0) % 2 == 0; }));
}

TEST(Space, TooLargeOrEmptyIsRefused) {
  EXPECT_THROW(spaceOf(std::vector<std::string>(20, "range(100)")), Error);
  EXPECT_THROW(spaceOf({"range(3)"}, {"a > 3"}), Error);
}

TEST(Space, FlagsSurviveAShell) {
  const Value description = Value::parse(R"({"TuningParameters": [
      {"Name": "T", "Type": "string", "Values": "[\"pair<int, char>\", \"'$x'\"]", "Default": "'$x'"},
      {"Name": "ON", "Type": "bool", "Values": "[True]"}]})");
  const Space space{Field(description)};
  EXPECT_EQ(space.flagsOf(0), R"('-DT=pair<int\, char>' -DON=1)");
  EXPECT_EQ(space.flagsOf(space.preferred()), R"('-DT='\''$x'\''' -DON=1)");
}

} // namespace
} // namespace hone::tune
