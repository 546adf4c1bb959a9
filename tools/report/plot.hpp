// Lines and dots between two axes, as SVG.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cliffless::report {

/// A line or a dot has one of the classes ours, peer and limit.
inline constexpr std::string_view plot_style = R"(
text { font: 11px system-ui, sans-serif; fill: currentColor; }
.plot { max-width: 100%; }
.grid { stroke: #8884; fill: none; }
.ours { color: #2a85c7; }
.peer { color: #d55e00; }
.limit { color: #888; stroke-dasharray: 5 3; }
.curve { stroke: currentColor; stroke-width: 2; fill: none; }
circle { fill: currentColor; fill-opacity: 0.8; }
)";

/// 1, 2 or 5 times a power of ten, and at least this.
double round_step(double least);

struct Axis {
  std::string title;
  double least = 0;
  double most = 1;
  double step = 0;  ///< between ticks; 0 for a logarithmic axis, with one at each power of ten
};

/// Each covers at least the range given.
Axis linear(std::string title, double least, double most);
Axis logarithmic(std::string title, double least, double most);

using Point = std::pair<double, double>;

class Plot {
 public:
  Plot(int width, int height, Axis x, Axis y);

  void line(const std::vector<Point>& points, std::string_view style);
  void dot(Point point, std::string_view style, std::string_view tip, double radius = 4);
  void label(Point point, const char* anchor, std::string_view words);
  /// Along the top, from the right.
  void add_to_key(std::string_view style, std::string_view words);

  /// For a page that has plot_style.
  [[nodiscard]] std::string svg() const;
  /// An image of its own.
  [[nodiscard]] std::string svg_file() const;

 private:
  [[nodiscard]] double left_of(double x) const;
  [[nodiscard]] double top_of(double y) const;
  void polyline(const std::vector<Point>& points, std::string_view classes);
  void text(double x, double y, const char* anchor, std::string_view words);
  [[nodiscard]] std::string framed(std::string_view attributes, std::string_view start) const;

  int width_, height_;
  Axis x_, y_;
  double key_width_ = 0;
  std::string svg_;
};

}  // namespace cliffless::report
