#include "report/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/html.hpp"

namespace cliffless::report {
namespace {

constexpr int left = 52, right = 18, top = 28, bottom = 36;

double place_on(const Axis& axis, double value) {
  return axis.step > 0 ? (value - axis.least) / (axis.most - axis.least)
                       : std::log(value / axis.least) / std::log(axis.most / axis.least);
}

std::vector<double> ticks_of(const Axis& axis) {
  std::vector<double> all = {axis.least};
  while (true) {
    const double next = axis.step > 0 ? all.back() + axis.step : all.back() * 10;
    if (place_on(axis, next) > 1.001) return all;
    all.push_back(next);
  }
}

}  // namespace

double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

Axis linear(std::string title, double least, double most) {
  const double step = round_step(std::max(most - least, most * 1e-4) / 8);
  return {std::move(title), step * std::floor(least / step), step * (std::floor(most / step) + 1),
          step};
}

Axis logarithmic(std::string title, double least, double most) {
  return {std::move(title), std::pow(10, std::floor(std::log10(least))),
          std::pow(10, std::floor(std::log10(most)) + 1)};
}

Plot::Plot(int width, int height, Axis x, Axis y)
    : width_(width), height_(height), x_(std::move(x)), y_(std::move(y)) {
  for (const double tick : ticks_of(x_)) {
    polyline({{tick, y_.least}, {tick, y_.most}}, "grid");
    text(left_of(tick), top_of(y_.least) + 15, "middle", fmt::format("{:g}", tick));
  }
  for (const double tick : ticks_of(y_)) {
    polyline({{x_.least, tick}, {x_.most, tick}}, "grid");
    text(left - 6, top_of(tick) + 4, "end", fmt::format("{:g}", tick));
  }
  text((left + width_ - right) / 2.0, height_ - 4, "middle", x_.title);
  text(2, 13, "start", y_.title);
}

void Plot::line(const std::vector<Point>& points, std::string_view style) {
  polyline(points, fmt::format("curve {}", style));
}

void Plot::dot(Point point, std::string_view style, std::string_view tip, double radius) {
  svg_ +=
      fmt::format(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="{}"><title>{}</title></circle>)",
                  style, left_of(point.first), top_of(point.second), radius, escaped(tip));
  svg_ += '\n';
}

void Plot::label(Point point, const char* anchor, std::string_view words) {
  text(left_of(point.first), top_of(point.second) - 7, anchor, words);
}

void Plot::add_to_key(std::string_view style, std::string_view words) {
  constexpr double letter_width = 6;
  key_width_ += std::max(letter_width * static_cast<double>(words.size()), 55.0) + 22;
  const double x = width_ - right - key_width_ + 14;
  svg_ += fmt::format(R"(<circle class="{}" cx="{}" cy="9" r="4"/>)", style, x);
  text(x + 8, 13, "start", words);
}

std::string Plot::svg() const { return framed(R"(class="plot")", ""); }

std::string Plot::svg_file() const {
  return framed(R"(xmlns="http://www.w3.org/2000/svg" color="#222")",
                fmt::format(R"(<style>{}</style><rect width="100%" height="100%" fill="white"/>)",
                            plot_style));
}

double Plot::left_of(double x) const { return left + place_on(x_, x) * (width_ - left - right); }

double Plot::top_of(double y) const {
  return height_ - bottom - place_on(y_, y) * (height_ - top - bottom);
}

void Plot::polyline(const std::vector<Point>& points, std::string_view classes) {
  svg_ += fmt::format(R"(<polyline class="{}" points=")", classes);
  for (const auto& [x, y] : points) svg_ += fmt::format("{:.1f},{:.1f} ", left_of(x), top_of(y));
  svg_ += "\"/>\n";
}

void Plot::text(double x, double y, const char* anchor, std::string_view words) {
  svg_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor,
                      escaped(words));
}

std::string Plot::framed(std::string_view attributes, std::string_view start) const {
  return fmt::format(
      R"(<svg {0} role="img" aria-label="{3} by {4}" width="{1}" viewBox="0 0 {1} {2}">{5}{6}</svg>)"
      "\n",
      attributes, width_, height_, escaped(y_.title), escaped(x_.title), start, svg_);
}

}  // namespace cliffless::report
