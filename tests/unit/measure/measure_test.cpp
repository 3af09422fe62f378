#include "measure/output_difference.h"
#include "measure/statistics.h"

#include <gtest/gtest.h>

namespace hone::measure {
namespace {

TEST(Statistics, MatchWorkedExamples) {
  EXPECT_EQ(median({5}), 5);
  EXPECT_EQ(median({4, 1, 100, 2}), 3);
  EXPECT_DOUBLE_EQ(spread({8, 9, 10, 11, 500}), 0.2);
  EXPECT_DOUBLE_EQ(geometricMean({0.5, 8}), 2);
  EXPECT_DOUBLE_EQ(rankCorrelation({1, 2, 3}, {30, 2, 1}), -1);
  EXPECT_DOUBLE_EQ(rankCorrelation({1, 2, 3, 4, 5}, {2, 1, 3, 5, 4}), 0.8);
  EXPECT_EQ(rankCorrelation({1, 1}, {1, 2}), 0);
}

TEST(OutputDifference, PassesOverNumbersOnlyWhereTheReferenceVaries) {
  const std::vector<Outcome> references = {{.output = "took 1.5 ms, ok\nsum 4\n"},
                                           {.output = "took 1.7 ms, ok\nsum 4\n"}};
  EXPECT_EQ(describeDifference(references, {.output = "took  12e-1 ms, ok\nsum 4\n"}), "");
  EXPECT_EQ(describeDifference(references, {.output = "took 2 ms, ok\nsum 5\n"}),
            R"(line 2 is "sum 5", and nvcc's is "sum 4")");
  EXPECT_NE(describeDifference(references, {.output = "took 2 ms, wrong\nsum 4\n"}), "");
  EXPECT_NE(describeDifference(references, {.status = 1, .output = references[0].output}), "");
}

TEST(OutputDifference, QuotesBytesThatAreNoText) {
  EXPECT_EQ(describeDifference({{.output = "a"}}, {.output = "\xff\x1b"}),
            R"(line 1 is "\xff\x1b", and nvcc's is "a")");
}

TEST(Trial, KeepsTheStreamsApartAndNamesTheCause) {
  const Outcome outcome = runTrial({.arguments = {"cat", "-", "no such file"}, .folder = "/"}, {}, "input\n");
  EXPECT_EQ(outcome.output, "input\n");
  EXPECT_NE(outcome.errors.find("no such file"), std::string::npos);
  EXPECT_TRUE(outcome.failure().starts_with("status 1"));
}

TEST(Trial, StopsAProgramAtItsLimit) {
  const Outcome outcome = runTrial({.arguments = {"sleep", "600"}}, std::chrono::milliseconds(20));
  EXPECT_TRUE(outcome.timedOut);
  EXPECT_TRUE(outcome.failure().starts_with("stopped after"));
}

} // namespace
} // namespace hone::measure
