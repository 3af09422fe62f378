#include "tune/output/picture.h"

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

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text)
    result += c == '<'   ? "&lt;"
              : c == '>' ? "&gt;"
              : c == '&' ? "&amp;"
                         : std::string(1, c >= 0 && c < ' ' ? ' ' : c);
  // Nor may XML hold these two characters, in any form.
  for (const std::string_view forbidden : {"\uFFFE", "\uFFFF"})
    for (size_t at = 0; (at = result.find(forbidden, at)) != std::string::npos;)
      result.replace(at, forbidden.size(), "\uFFFD");
  return result;
}

std::string label(double x, double y, std::string_view text, const char *style = R"(text-anchor="middle")") {
  return fmt::format(R"(<text x="{}" y="{}" {}>{}</text>)"
                     "\n",
                     x, y, style, escaped(text));
}

std::string circle(double x, double y, const Mark &mark, std::string_view title) {
  return fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" {}><title>{}</title></circle>)"
                     "\n",
                     x, y, mark.radius, mark.style, escaped(title));
}

std::string frame(std::string_view title) {
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" font-family="sans-serif" font-size="13">)"
      "\n"
      R"(<rect width="{0}" height="{1}" fill="white"/>)"
      "\n",
      left + width + 30, top + height + 55);
  svg += label(left, 22, title, R"(font-weight="bold")");
  for (int step = 0; step <= 4; ++step) {
    const double part = step / 4.0, x = left + part * width, y = top + (1 - part) * height;
    svg += fmt::format(R"(<path d="M{} {}v{}M{} {}h{}" stroke="#ddd"/>)"
                       "\n",
                       x, top, height, left, y, width);
    svg += label(x, top + height + 22, fmt::to_string(part)) +
           label(left - 12, y + 4, fmt::to_string(part), R"(text-anchor="end")");
  }
  svg += label(left + width / 2, top + height + 44, "efficiency, as a part of the highest");
  svg += label(-top - height / 2, 14, "utilization, as a part of the highest",
               R"svg(text-anchor="middle" transform="rotate(-90)")svg");
  double x = left + 10;
  for (const Mark &mark : {scored, onFront, kept, winner}) {
    svg += circle(x, 44, mark, mark.label) + label(x + 14, 48, mark.label, "");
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
    return std::pair(left + points[configuration].efficiency / highest.efficiency * width,
                     top + (1 - points[configuration].utilization / highest.utilization) * height);
  };

  std::string svg = frame(fmt::format("{} on the {}: {} of {} configurations scored", session.spec.kernelName,
                                      session.target.name, points.size(), space.configurations().size()));
  const auto draw = [&](Configuration configuration, const Mark &mark) {
    if (points.contains(configuration))
      svg += circle(placeOf(configuration).first, placeOf(configuration).second, mark,
                    space.flagsOf(configuration));
  };
  for (const auto &[configuration, point] : points)
    draw(configuration, scored);
  std::set<std::pair<double, double>> corners;
  for (const Configuration configuration : pruned.front) {
    corners.insert(placeOf(configuration));
    draw(configuration, onFront);
  }
  svg += R"(<polyline fill="none" stroke="#0072b2" points=")";
  for (const auto &[x, y] : corners)
    svg += fmt::format("{:.1f},{:.1f} ", x, y);
  svg += "\"/>\n";
  for (const Result &result : results)
    if (result.outcome->isFine())
      draw(result.configuration, &result == &results.front() ? winner : kept);
  return svg + "</svg>\n";
}

} // namespace hone::tune
