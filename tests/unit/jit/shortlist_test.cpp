#include "jit/shortlist.h"

#include <gtest/gtest.h>

namespace hone::jit {
namespace {

using Indices = std::vector<size_t>;

model::Demands demandsOf(double time) {
  return {{model::Limiter::Issue, time}, {model::Limiter::Launch, 100}};
}

/// Of forms with these times, where the plain one has 1.
Indices keptOf(const std::vector<double> &times) {
  std::vector<Contender> proposals(times.size());
  std::ranges::transform(times, proposals.begin(), [](double time) { return Contender{demandsOf(time)}; });
  return shortlist(demandsOf(1), proposals);
}

TEST(Shortlist, KeepsTheBestOfEachKindBesideTheOthers) {
  const std::vector<Contender> proposals = {
      {demandsOf(0.1), "spread"},       {demandsOf(0.2), "spread"},
      {demandsOf(0.3), "spread"},       {demandsOf(0.9)},
      {demandsOf(1.2), "pad"},          {demandsOf(1.2), "combine", true},
      {demandsOf(1.3), "combine", true}};
  EXPECT_EQ(shortlist(demandsOf(1), proposals), (Indices{0, 1, 3, 5}));
}

TEST(Shortlist, FavoursNoFormWhoseGainTheDataDecides) {
  const std::vector<Contender> proposals = {{demandsOf(1e4), "spread", true}, {demandsOf(5e4)}};
  EXPECT_EQ(favouriteOf(demandsOf(1e5), proposals), 1);
}

TEST(Shortlist, DropsWhatDoesNotGainHoweverLongTheLaunchItselfTakes) {
  EXPECT_EQ(keptOf({1.1, 0.9, 1, 0.999, 0.98}), (Indices{1, 4}));
}

TEST(Shortlist, KeepsTheFourFastest) {
  EXPECT_EQ(keptOf({0.5, 0.9, 0.3, 0.8, 0.4, 0.6}), (Indices{0, 2, 4, 5}));
}

} // namespace
} // namespace hone::jit
