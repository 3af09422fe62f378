#include "compiler/pipeline/recipe.h"
#include "support/error.h"

#include <gtest/gtest.h>

namespace hone::pipeline {
namespace {

TEST(Recipe, ItsStepsAreAppliedInOneOrderHoweverTheyAreWritten) {
  EXPECT_EQ(Recipe::parse("cap1+prefetch+list+coarse_y2+coarse_x4").name(),
            "coarse_y2+coarse_x4+list+prefetch+cap1");
  EXPECT_EQ(Recipe::parse("plain+loops").name(), "loops");
  EXPECT_EQ(Recipe::parse("plain").name(), "plain");
}

TEST(Recipe, EachThatIsProposedCanBeAskedFor) {
  for (const Goal goal : {Goal::Occupancy, Goal::Speed, Goal::Schedule, Goal::Spilling}) {
    EXPECT_FALSE(Recipe::proposedFor(goal).empty());
    for (const Recipe &recipe : Recipe::proposedFor(goal))
      EXPECT_EQ(Recipe::parse(recipe.name()).name(), recipe.name());
  }
}

TEST(Recipe, RefusesUnknownAndContradictorySteps) {
  for (const char *text :
       {"lsit", "cap1+", "+", "cap0", "coarse_x1", "coarse_x2>,dce<", "trim;trim", "merge_w2", "Loops",
        "branch+list", "cap1+cap2", "cap1+capped", "unroll_more+unroll_less",
        "plain+plain+plain+plain+plain+plain+plain+plain+plain"})
    EXPECT_THROW(Recipe::parse(text), Error) << text;
}

} // namespace
} // namespace hone::pipeline
