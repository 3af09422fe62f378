#include "jit/shortlist.h"

#include <gtest/gtest.h>

namespace hone::jit {
namespace {

using Indices = std::vector<size_t>;

/// Of forms with these times, where the plain one has 1.
Indices keptOf(const std::vector<double> &times) {
  const auto demandsOf = [](double time) {
    return model::Demands{{model::Limiter::Issue, time}, {model::Limiter::Launch, 100}};
  };
  std::vector<model::Demands> proposals(times.size());
  std::ranges::transform(times, proposals.begin(), demandsOf);
  return shortlist(demandsOf(1), proposals);
}

TEST(Shortlist, DropsWhatDoesNotGainHoweverLongTheLaunchItselfTakes) {
  EXPECT_EQ(keptOf({1.1, 0.9, 1, 0.999, 0.98}), (Indices{1, 4}));
}

TEST(Shortlist, KeepsTheFourFastest) {
  EXPECT_EQ(keptOf({0.5, 0.9, 0.3, 0.8, 0.4, 0.6}), (Indices{0, 2, 4, 5}));
}

} // namespace
} // namespace hone::jit
