#include "tune/run/comparison.h"

#include <gtest/gtest.h>

namespace hone::tune {
namespace {

template <class T>
std::string differenceOf(Element element, std::vector<T> output, std::vector<T> baseline,
                         std::optional<double> tolerance = {}) {
  const Argument argument{.name = "out", .element = element, .data = Buffer(1)};
  return differenceFromBaseline(argument, std::as_bytes(std::span(output)),
                                std::as_bytes(std::span(baseline)), tolerance)
      .value_or("");
}

TEST(Comparison, RealsMayRoundDifferently) {
  EXPECT_EQ(differenceOf<float>(Element::Float, {100.001F, 1e-4F, NAN, INFINITY}, {100, 0, NAN, INFINITY}),
            "");
  EXPECT_EQ(differenceOf<float>(Element::Float, {1, 101}, {1, 100}),
            "out[1] is 101, where the baseline has 100");
  EXPECT_EQ(differenceOf<float>(Element::Float, {1, 101}, {1, 100}, 0.01), "");
  EXPECT_NE(differenceOf<double>(Element::Double, {1.000001}, {1}), "");
}

TEST(Comparison, NoToleranceCoversANanOrAnInteger) {
  EXPECT_NE(differenceOf<float>(Element::Float, {NAN}, {1}, 1e9), "");
  EXPECT_NE(differenceOf<float>(Element::Float, {1}, {INFINITY}, 1e9), "");
  EXPECT_NE(differenceOf<int64_t>(Element::Int64, {INT64_MAX}, {INT64_MAX - 1}, 1), "");
}

TEST(Comparison, EachOfTheReferencesMethodsHasItsMeaning) {
  const auto passes = [](Expectation::Method method, double threshold) {
    Argument argument{
        .element = Element::Float, .data = Buffer(8), .expectation = {{Buffer(8), method, threshold}}};
    const float expected[] = {10, 20}, output[] = {11, 21};
    std::ranges::copy(std::as_bytes(std::span(expected)),
                      argument.expectation->data.original().bytes.begin());
    return !missedExpectation(argument, std::as_bytes(std::span(output)));
  };
  using enum Expectation::Method;
  EXPECT_TRUE(passes(Difference, 1) && passes(SumOfDifferences, 2) && passes(RelativeDifference, 0.11));
  EXPECT_FALSE(passes(Difference, 0.9) || passes(SumOfDifferences, 1.9) || passes(RelativeDifference, 0.09));
}

} // namespace
} // namespace hone::tune
