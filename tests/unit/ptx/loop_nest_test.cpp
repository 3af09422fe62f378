#include "ptx/loop_nest.h"

#include <gtest/gtest.h>

namespace hone::ptx {
namespace {

using Blocks = std::vector<unsigned>;
constexpr unsigned none = LoopNest::none;

Blocks loopsOf(const std::vector<Blocks> &successors) {
  const LoopNest nest(successors);
  Blocks loops(successors.size());
  for (unsigned block = 0; block < loops.size(); ++block)
    loops[block] = nest.loopOf(block);
  return loops;
}

TEST(LoopNest, PutsALoopBeforeItsExitWhateverTheLayout) {
  // Block 1 is the exit of a loop at 2, which holds the one-block loop 4. Nothing reaches 5.
  const std::vector<Blocks> successors{{2}, {}, {4, 1}, {2}, {3, 4}, {5, 2}};
  const LoopNest nest(successors);
  EXPECT_EQ(nest.order(), (Blocks{0, 2, 4, 3, 1}));
  EXPECT_EQ(loopsOf(successors), (Blocks{none, none, 2, 2, 4, none}));
  EXPECT_EQ(nest.outerLoop(4), 2U);
  EXPECT_EQ(nest.outerLoop(2), none);
  EXPECT_TRUE(nest.contains(2, 4));
  EXPECT_FALSE(nest.contains(4, 3));
}

TEST(LoopNest, KeepsALoopWholeThatIsLeftEarly) {
  EXPECT_EQ(LoopNest({{1}, {3, 2}, {}, {4}, {5, 3}, {1, 2}, {0}}).order(), (Blocks{0, 1, 3, 4, 5, 2}));
}

TEST(LoopNest, HoldsOnlyTheCycleOfALoopWithTwoEntries) {
  EXPECT_EQ(loopsOf({{1, 3}, {2}, {1, 4}, {2}, {}}), (Blocks{none, 1, 1, none, none}));
}

TEST(LoopNest, MayBeginAtTheFirstBlock) { EXPECT_EQ(loopsOf({{1}, {0, 2}, {}}), (Blocks{0, 0, none})); }

} // namespace
} // namespace hone::ptx
