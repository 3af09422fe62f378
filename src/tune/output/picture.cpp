#include "tune/output/picture.h"

#include "support/svg.h"

namespace hone::tune {
namespace {

constexpr double left = 60, top = 70, width = 620, height = 420;

struct Mark {
  const char *label, *style;
  double radius;
};

constexpr Mark scored{"scored", R"(fill="#999" fill-opacity="0.5")", 2},
    onFront{"the paper's front", R"(fill="#0072b2")", 3},
    kept{"kept", R"(fill="none" stroke="#e69f00" stroke-width="2")", 5},
    winner{"winner", R"(fill="none" stroke="#c00" stroke-width="3")", 9};

Svg frame(std::string_view title) {
  Svg svg(left + width + 30, top + height + 55, 13);
  svg.text({left, 22}, "start", title, R"(font-weight="bold")");
  for (int step = 0; step <= 4; ++step) {
    const double part = step / 4.0, x = left + part * width, y = top + (1 - part) * height;
    svg.box({x - 0.5, top}, 1, height, "#ddd");
    svg.box({left, y - 0.5}, width, 1, "#ddd");
    svg.text({x, top + height + 22}, "middle", fmt::to_string(part));
    svg.text({left - 12, y + 4}, "end", fmt::to_string(part));
  }
  svg.text({left + width / 2, top + height + 44}, "middle", "efficiency, as a part of the highest");
  svg.text({-top - height / 2, 14}, "middle", "utilization, as a part of the highest",
           R"svg(transform="rotate(-90)")svg");
  double x = left + 10;
  for (const Mark &mark : {scored, onFront, kept, winner}) {
    svg.circle({x, 44}, mark.radius, mark.style, mark.label);
    svg.text({x + 14, 48}, "start", mark.label);
    x += 155;
  }
  return svg;
}

} // namespace

std::string drawSpace(const Session &session, const Pruned &pruned, std::span<const Result> results) {
  const Space &space = session.spec.space;
  std::map<Configuration, model::PaperMetrics> points;
  model::PaperMetrics highest{.utilization = std::numeric_limits<double>::min()};
  for (const auto &[configuration, score] : pruned.scores)
    if (score.isFine()) {
      const model::PaperMetrics point = points[configuration] =
          model::paperMetrics(session.target.model, score.profile);
      highest = {std::max(highest.efficiency, point.efficiency),
                 std::max(highest.utilization, point.utilization)};
    }
  const auto placeOf = [&](Configuration configuration) {
    return Svg::Point{left + points[configuration].efficiency / highest.efficiency * width,
                      top + (1 - points[configuration].utilization / highest.utilization) * height};
  };

  Svg svg = frame(fmt::format("{} on the {}: {} of {} configurations scored", session.spec.kernelName,
                              session.target.name, points.size(), space.configurations().size()));
  const auto draw = [&](Configuration configuration, const Mark &mark) {
    if (points.contains(configuration))
      svg.circle(placeOf(configuration), mark.radius, mark.style, space.flagsOf(configuration));
  };
  for (const auto &[configuration, point] : points)
    draw(configuration, scored);
  std::set<Svg::Point> corners;
  for (const Configuration configuration : pruned.front) {
    corners.insert(placeOf(configuration));
    draw(configuration, onFront);
  }
  svg.line(std::vector(corners.begin(), corners.end()), "#0072b2");
  for (const Result &result : results)
    if (result.outcome->isFine())
      draw(result.configuration, &result == &results.front() ? winner : kept);
  return svg.document();
}

} // namespace hone::tune
