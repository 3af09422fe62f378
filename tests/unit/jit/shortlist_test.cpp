#include "jit/shortlist.h"

#include <gtest/gtest.h>

namespace hone::jit {
namespace {

using Indices = std::vector<size_t>;

Indices keptOf(const std::vector<model::PaperMetrics> &proposals) { return shortlist({1, 1}, proposals); }

TEST(Shortlist, DropsWhatPlainOrAnotherProposalBeatsInBothMetrics) {
  EXPECT_EQ(keptOf({{0.9, 0.9}, {1.5, 0.8}, {1.4, 0.7}, {0.5, 2}}), (Indices{1, 3}));
}

TEST(Shortlist, DropsAGainTooSmallToMeasure) {
  EXPECT_EQ(keptOf({{1, 1}, {1.01, 1.01}}), Indices{});
  EXPECT_EQ(keptOf({{1, 1.03}}), Indices{0});
}

TEST(Shortlist, KeepsBothEndsOfALongFront) {
  EXPECT_EQ(keptOf({{4, 5}, {2, 7}, {7, 2}, {5, 4}, {3, 6}, {6, 3}}), (Indices{1, 2, 4, 5}));
}

} // namespace
} // namespace hone::jit
