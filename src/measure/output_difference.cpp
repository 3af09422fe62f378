#include "measure/output_difference.h"

#include <algorithm>
#include <fmt/format.h>

namespace hone::measure {
namespace {

using Lines = std::vector<std::string>;

/// Also without what pads a number or changes with its size.
std::string withoutNumbers(std::string line) {
  std::erase_if(line, [](char letter) {
    return std::string_view("0123456789.,+-eE \t").find(letter) != std::string_view::npos;
  });
  return line;
}

std::string quote(const Lines &lines, size_t index, size_t differsAt) {
  constexpr size_t before = 40, shown = 100;
  if (index >= lines.size())
    return "no such line";
  return fmt::format("{:?}", lines[index].substr(differsAt - std::min(differsAt, before), shown));
}

} // namespace

std::string describeDifference(const std::vector<Outcome> &references, const Outcome &other,
                               std::string_view whose) {
  if (other.status != references.front().status)
    return fmt::format("it ends with {}, and {} with status {}",
                       other.status == 0 ? "status 0" : other.failure(), whose, references.front().status);
  std::vector<Lines> runs;
  runs.reserve(references.size());
  for (const Outcome &run : references)
    runs.push_back(splitLines(run.output));
  const Lines &expected = runs.front(), actual = splitLines(other.output);

  for (size_t index = 0; index < std::max(expected.size(), actual.size()); ++index) {
    size_t differsAt = 0;
    if (index < expected.size() && index < actual.size()) {
      const auto varies = [&](const Lines &run) {
        return index < run.size() && run[index] != expected[index];
      };
      if (actual[index] == expected[index] ||
          (std::ranges::any_of(runs, varies) &&
           withoutNumbers(actual[index]) == withoutNumbers(expected[index])))
        continue;
      differsAt = std::ranges::mismatch(actual[index], expected[index]).in1 - actual[index].begin();
    }
    return fmt::format("line {} is {}, and {} is {}", index + 1, quote(actual, index, differsAt), whose,
                       quote(expected, index, differsAt));
  }
  return {};
}

std::string describeLastingDifference(std::vector<Outcome> &references,
                                      const std::function<Outcome()> &runReference, const Outcome &other,
                                      std::string_view whose) {
  // Enough for a time that is printed with few digits to vary.
  constexpr size_t mostRuns = 4;
  std::string difference = describeDifference(references, other, whose);
  while (!difference.empty() && other.status == references.front().status && references.size() < mostRuns) {
    references.push_back(runReference());
    difference = describeDifference(references, other, whose);
  }
  return difference;
}

} // namespace hone::measure
