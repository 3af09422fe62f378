#pragma once

#include <span>
#include <string>
#include <string_view>

namespace hone {

/// A picture in SVG, on white. Shapes are drawn in order; each `style` is attributes in SVG's own syntax.
class Svg {
public:
  struct Point {
    double x, y;
    auto operator<=>(const Point &) const = default;
  };

  Svg(double width, double height, int fontSize);

  /// `anchor` is "start", "middle" or "end". The words may be any UTF-8.
  void text(Point at, std::string_view anchor, std::string_view words, std::string_view style = {});
  void box(Point corner, double width, double height, std::string_view colour);
  /// A browser shows the title under the pointer.
  void circle(Point centre, double radius, std::string_view style, std::string_view title);
  void line(std::span<const Point> points, std::string_view colour);

  std::string document() const { return text_ + "</svg>\n"; }

private:
  std::string text_;
};

} // namespace hone
