#include "tune/run/comparison.h"

#include <cmath>

namespace hone::tune {
namespace {

template <class T> std::span<const T> numbersIn(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const T *>(bytes.data()), bytes.size() / sizeof(T)};
}

/// `allows` is asked about the distance between unequal numbers, and the expected one's size.
std::optional<std::string> firstDifference(const Argument &argument, std::span<const std::byte> output,
                                           std::span<const std::byte> wanted, const char *source,
                                           auto allows) {
  return withTypeOf(argument.element, [&]<class T>(T) -> std::optional<std::string> {
    using Shown = std::conditional_t<std::is_same_v<T, _Float16>, float, T>;
    const std::span<const T> found = numbersIn<T>(output), expected = numbersIn<T>(wanted);
    for (size_t i = 0; i < found.size(); ++i) {
      if (found[i] == expected[i])
        continue;
      const auto a = static_cast<long double>(found[i]), b = static_cast<long double>(expected[i]);
      if (!(std::isnan(a) && std::isnan(b)) &&
          !(std::isfinite(a - b) && allows(std::abs(a - b), std::abs(b))))
        return fmt::format("{}[{}] is {}, where {} has {}", argument.name, i, +static_cast<Shown>(found[i]),
                           source, +static_cast<Shown>(expected[i]));
    }
    return std::nullopt;
  });
}

double meanSize(Element element, std::span<const std::byte> bytes) {
  return withTypeOf(element, [&]<class T>(T) {
    double sum = 0;
    for (const T number : numbersIn<T>(bytes))
      if (const double size = std::abs(static_cast<double>(number)); std::isfinite(size))
        sum += size;
    return sum / static_cast<double>(numbersIn<T>(bytes).size());
  });
}

} // namespace

std::optional<std::string> missedExpectation(const Argument &argument, std::span<const std::byte> output) {
  const auto &[data, method, threshold] = *argument.expectation;
  long double sum = 0;
  return firstDifference(
      argument, output, data.copy().bytes, "the reference", [&](long double distance, long double size) {
        return method == Expectation::Method::SumOfDifferences ? (sum += distance) <= threshold
               : method == Expectation::Method::Difference     ? distance <= threshold
                                                               : distance <= threshold * size;
      });
}

std::optional<std::string> differenceFromBaseline(const Argument &argument, std::span<const std::byte> output,
                                                  std::span<const std::byte> baseline,
                                                  std::optional<double> tolerance) {
  const Element element = argument.element;
  const double usual = element == Element::Half ? 1e-2 : element == Element::Float ? 1e-4 : 1e-10;
  const double part = element < Element::Half ? 0 : tolerance.value_or(usual),
               mean = meanSize(element, baseline);
  return firstDifference(
      argument, output, baseline, "the baseline",
      [&](long double distance, long double size) { return distance <= part * (size + mean); });
}

} // namespace hone::tune
