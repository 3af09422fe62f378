#include "support/svg.h"

#include <fmt/format.h>

namespace hone {
namespace {

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text)
    result += c == '<'   ? "&lt;"
              : c == '>' ? "&gt;"
              : c == '&' ? "&amp;"
                         : std::string(1, c >= 0 && c < ' ' ? ' ' : c);
  // Like control characters, these two may not stand in XML in any form.
  for (const std::string_view forbidden : {"\uFFFE", "\uFFFF"})
    for (size_t at = 0; (at = result.find(forbidden, at)) != std::string::npos;)
      result.replace(at, forbidden.size(), "\uFFFD");
  return result;
}

} // namespace

Svg::Svg(double width, double height, int fontSize)
    : text_(fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" )"
                        R"(viewBox="0 0 {0} {1}" font-family="sans-serif" font-size="{2}">)"
                        "\n",
                        width, height, fontSize)) {
  box({0, 0}, width, height, "white");
}

void Svg::text(Point at, std::string_view anchor, std::string_view words, std::string_view style) {
  text_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}"{}{}>{}</text>)"
                       "\n",
                       at.x, at.y, anchor, style.empty() ? "" : " ", style, escaped(words));
}

void Svg::box(Point corner, double width, double height, std::string_view colour) {
  text_ += fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"/>)"
                       "\n",
                       corner.x, corner.y, width, height, colour);
}

void Svg::circle(Point centre, double radius, std::string_view style, std::string_view title) {
  text_ += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" {}><title>{}</title></circle>)"
                       "\n",
                       centre.x, centre.y, radius, style, escaped(title));
}

void Svg::line(std::span<const Point> points, std::string_view colour) {
  text_ += fmt::format(R"(<polyline fill="none" stroke="{}" points=")", colour);
  for (const auto &[x, y] : points)
    text_ += fmt::format("{:.1f},{:.1f} ", x, y);
  text_ += "\"/>\n";
}

} // namespace hone
