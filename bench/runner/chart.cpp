#include "ratios.h"
#include "summary.h"
#include "support/svg.h"

#include <cmath>
#include <fmt/format.h>

namespace hone::bench {
namespace {

constexpr double width = 720, plotLeft = 140, plotRight = 670, plotTop = 74, rowHeight = 27, barHeight = 7;

struct Series {
  const char *build, *title, *colour;
  Ratios ratios = {};
};

/// Logarithmic, from one power of two to another, so that equal gains and losses look alike.
struct Scale {
  int least = -1, most = 1;

  void include(double ratio) {
    least = std::min(least, static_cast<int>(std::floor(std::log2(ratio))));
    most = std::max(most, static_cast<int>(std::ceil(std::log2(ratio))));
  }
  double operator()(double ratio) const {
    return std::lerp(plotLeft, plotRight, (std::log2(ratio) - least) / (most - least));
  }
};

void drawRow(Svg &svg, const std::string &name, double top, const std::vector<Series> &series,
             const Scale &scale) {
  svg.text({plotLeft - 8, top + 15}, "end", name);
  for (const Series &one : series) {
    if (const auto found = one.ratios.find(name); found != one.ratios.end()) {
      const double ratio = found->second, from = scale(std::min(ratio, 1.0)),
                   to = scale(std::max(ratio, 1.0));
      svg.box({from, top}, std::max(to - from, 1.0), barHeight, one.colour);
      if (&one == &series.back())
        svg.text({to + 4, top + barHeight}, "start", fmt::format("{:.2f}", ratio), R"(font-size="10")");
    }
    top += barHeight;
  }
}

} // namespace

std::string drawChart(const nlohmann::json &results) {
  const bool timed = ranOnGpu(results);
  const nlohmann::json programs = resultsOf(results, timed ? "benchmark" : "proxies");
  const std::string meanRow = "geometric mean";
  std::vector<Series> series = {{"clang", "stock Clang", "#9aa0a6"},
                                {"generic", "Hone ahead of time", "#e69f00"},
                                {"specialized", "Hone specialised", "#0072b2"}};
  Scale scale;
  for (Series &one : series) {
    one.ratios = ratiosOf(programs, one.build, timed ? nullptr : "modelled_ns");
    for (const auto &[name, ratio] : one.ratios)
      scale.include(ratio);
  }
  std::vector<std::string> rows;
  for (const auto &[name, ratio] : series.back().ratios)
    rows.push_back(name);
  if (rows.empty())
    return {};
  std::ranges::sort(rows, std::greater(),
                    [&](const std::string &name) { return series.back().ratios.at(name); });
  rows.push_back(meanRow);
  for (Series &one : series)
    if (!one.ratios.empty())
      one.ratios[meanRow] = geometricMeanOf(one.ratios);

  const double plotHeight = rowHeight * static_cast<double>(rows.size()), height = plotTop + plotHeight + 24;
  Svg svg(width, height, 12);
  svg.text({width / 2, 24}, "middle",
           timed ? "nvcc's GPU time divided by each build's, on " +
                       results.at("run").at("machine").get<std::string>()
                 : "nvcc's modelled time divided by each build's: a proxy, not a speed-up",
           R"(font-size="15")");
  for (double x = plotLeft; const Series &one : series) {
    svg.box({x, 42}, 12, 12, one.colour);
    svg.text({x + 17, 52}, "start", one.title);
    x += 160;
  }
  for (int power = scale.least; power <= scale.most; ++power) {
    const double ratio = std::ldexp(1.0, power);
    svg.box({scale(ratio) - 0.5, plotTop - 6}, 1, plotHeight + 6, power == 0 ? "black" : "#dddddd");
    svg.text({scale(ratio), height - 8}, "middle", fmt::format("{:g}", ratio));
  }
  for (size_t row = 0; row < rows.size(); ++row)
    drawRow(svg, rows[row], plotTop + rowHeight * static_cast<double>(row), series, scale);
  return svg.document();
}

} // namespace hone::bench
