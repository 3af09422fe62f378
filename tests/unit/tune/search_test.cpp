#include "spaces.h"
#include "tune/search/search.h"
#include "tune/search/survivors.h"

#include <gtest/gtest.h>

namespace hone::tune {
namespace {

TEST(Search, FindsTheBestOfARuggedSpaceInAnEighthOfIt) {
  const Space space = spaceOf({"range(16)", "range(16)", "range(8)", "range(2)"});
  const auto describe = [&](Configuration configuration) {
    Forest::Features features;
    for (const Value &value : space.valuesOf(configuration))
      features.push_back(value.get<float>());
    return features;
  };
  const auto timeOf = [&](Configuration configuration) -> double {
    const Forest::Features x = describe(configuration);
    if (x[0] * x[1] > 150)
      return INFINITY;
    return 10 + std::abs(x[0] - 11) + std::abs(x[1] - x[2] - 2) + (x[2] == 5 ? 0 : 3) + x[3];
  };
  for (uint64_t seed = 1; seed <= 5; ++seed) {
    Search search(space, space.configurations(), 0, 512, describe, seed);
    std::map<Configuration, double> tried;
    Configuration best = 0;
    for (std::vector<Configuration> batch; !(batch = search.nextBatch({&best, 1})).empty();)
      for (const Configuration one : batch) {
        ASSERT_TRUE(tried.emplace(one, timeOf(one)).second);
        search.record(one, tried[one]);
        best = tried[one] < tried[best] ? one : best;
      }
    EXPECT_EQ(tried.size(), 512U);
    EXPECT_EQ(space.flagsOf(best), "-Da=11 -Db=7 -Dc=5 -Dd=0");
  }
}

TEST(Survivors, AreNotAllOfTheModelsFavouriteKind) {
  // By the model, a = 1 is 3% slower, a = 2 is hopeless, and b hardly matters.
  const Space space = spaceOf({"range(3)", "range(20)"});
  std::vector<Rival> rivals;
  for (const Configuration configuration : space.configurations()) {
    const double times[] = {1e6, 1.03e6, 5e6};
    rivals.push_back(
        {configuration,
         {{model::Limiter::Issue, times[space.positionIn(configuration, 0)] + 1.0 * configuration}}});
  }
  const std::vector<Configuration> order = orderForRunning(space, rivals, 4);
  EXPECT_TRUE(std::ranges::is_permutation(order, space.configurations()));
  EXPECT_EQ(order.front(), 0U);
  std::set<size_t> kinds;
  for (const Configuration kept : std::span(order).first(4))
    kinds.insert(space.positionIn(kept, 0));
  EXPECT_EQ(kinds, (std::set<size_t>{0, 1}));
}

} // namespace
} // namespace hone::tune
