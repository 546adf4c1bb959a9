#include "report/result_charts.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <set>

#include "report/html.hpp"
#include "report/parameters.hpp"
#include "report/units.hpp"

namespace cliffless::report {
namespace {

using Family = std::vector<const Result*>;

constexpr std::size_t most_families = 24;
constexpr double giga = 1e9;

/// In the order of their first results.
template <class Name>
std::vector<std::pair<std::string, Family>> families_of(const Run& run, const Name& name_of) {
  std::vector<std::pair<std::string, Family>> all;
  for (const Result& result : run.results) {
    if (!result.ok()) continue;
    const std::string name = name_of(result);
    auto family = std::ranges::find(all, name, &decltype(all)::value_type::first);
    if (family == all.end()) {
      if (all.size() == most_families) continue;
      family = all.insert(all.end(), {name, {}});
    }
    family->second.push_back(&result);
  }
  return all;
}

struct Range {
  double least = HUGE_VAL;
  double most = 0;

  void add(double value) {
    least = std::min(least, value);
    most = std::max(most, value);
  }
  [[nodiscard]] double ratio() const { return most / least; }
};

struct Size {
  const char* name;
  std::int64_t (*of)(const Result&);

  [[nodiscard]] Range range_in(const Family& family) const {
    Range range;
    for (const Result* result : family) range.add(static_cast<double>(of(*result)));
    return range;
  }
};

constexpr Size shortest_side{"shortest side",
                             [](const Result& x) { return std::ranges::min(sides_of(x)); }};
constexpr Size longest_side{"longest side",
                            [](const Result& x) { return std::ranges::max(sides_of(x)); }};
constexpr Size batch{
    "batch", [](const Result& x) { return std::max<std::int64_t>(integer_of(x, "batch"), 1); }};

/// The one size that its cases have, if they are all square.
std::optional<Size> only_side(const Family& family) {
  const auto is_square = [](const Result* x) {
    return shortest_side.of(*x) == longest_side.of(*x);
  };
  if (!std::ranges::all_of(family, is_square)) return std::nullopt;
  return Size{is_modular(*family.front()) ? "bits" : "side", shortest_side.of};
}

/// The first that varies.
Size size_for(const Family& family) {
  const Size first = only_side(family).value_or(shortest_side);
  for (const Size& size : {first, longest_side, batch}) {
    if (size.range_in(family).ratio() > 1) return size;
  }
  return first;
}

struct Speed {
  const char* unit;
  double (*work_in)(const Result&);
};

Speed speed_for(const Family& family) {
  if (std::ranges::all_of(family, [](const Result* x) { return x->items > 0; }))
    return {"items a second", [](const Result& x) { return static_cast<double>(x.items); }};
  const auto streaming = std::ranges::count_if(family, &Result::bound_by_memory);
  if (2 * streaming >= std::ssize(family) || std::ranges::count(family, 0, &Result::operations) > 0)
    return {"GB/s", [](const Result& x) { return x.bytes / giga; }};
  return {"GFLOP/s", [](const Result& x) { return x.operations / giga; }};
}

/// Whose times a chart shows, from the back to the front.
struct Series {
  const char* style;
  std::optional<double> (*seconds_in)(const Result&);
};

constexpr Series limit{"limit", [](const Result& x) { return std::optional(x.floor_seconds); }};
constexpr Series peer{"peer", [](const Result& x) { return seconds_of(x.peer); }};
constexpr Series ours{"ours", [](const Result& x) { return seconds_of(x.ours); }};

void add_key(Plot& plot, const Result& result) {
  plot.add_to_key(limit.style, "the limit");
  plot.add_to_key(peer.style, result.peer.name);
  plot.add_to_key(ours.style, "cliffless");
}

Plot speed_plot(const std::string& name, Family family) {
  const Size size = size_for(family);
  const Speed speed = speed_for(family);
  std::ranges::stable_sort(family, {}, [&size](const Result* x) { return size.of(*x); });
  const Range sizes = size.range_in(family);
  Range speeds;
  std::set<std::int64_t> distinct;
  for (const Result* result : family) {
    distinct.insert(size.of(*result));
    for (const Series& series : {limit, peer, ours}) {
      if (const auto seconds = series.seconds_in(*result))
        speeds.add(speed.work_in(*result) / *seconds);
    }
  }
  const std::string title = name + ", " + speed.unit;
  const double origin = sizes.ratio() > 2 ? 0 : sizes.least - 1;
  Plot plot(540, 320,
            sizes.ratio() > 100 ? logarithmic(size.name, sizes.least, sizes.most)
                                : linear(size.name, origin, sizes.most + (origin > 0 ? 1 : 0)),
            family.front()->items > 0 ? logarithmic(title, speeds.least, speeds.most)
                                      : linear(title, 0, speeds.most));
  add_key(plot, *family.front());
  const bool is_curve = distinct.size() == family.size() && family.size() > 1;
  for (const Series& series : {limit, peer, ours}) {
    std::vector<Point> points;
    for (const Result* result : family) {
      const auto seconds = series.seconds_in(*result);
      if (!seconds) continue;
      points.emplace_back(size.of(*result), speed.work_in(*result) / *seconds);
      if (is_curve && series.style == limit.style) continue;
      plot.dot(points.back(), series.style, result->label + ": " + format_seconds(*seconds), 2.5);
    }
    if (is_curve) plot.line(points, series.style);
  }
  return plot;
}

/// Sizes are grouped as 1, 2, 3 to 4, 5 to 8 and so on, since cliffs follow powers of two.
int group_of(std::int64_t size) { return std::bit_width(static_cast<std::uint64_t>(size - 1)); }

std::string group_name(int group) {
  constexpr std::array prefixes = {"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
  return fmt::format("{}{}{}", group > 1 ? "≤" : "", 1 << group % 10, prefixes.at(group / 10));
}

std::string heat_cell(const Family& cases) {
  if (cases.empty()) return "<td></td>";
  const Result& worst = **std::ranges::min_element(cases, {}, &Result::efficiency);
  const double efficiency = worst.efficiency().value_or(0);
  const double shortfall = 1 - std::min(efficiency, 1.0);
  return fmt::format(
      R"x(<td style="background: rgb(213 94 0 / {:.2f})" title="The worst of {}: {}">{:.2f}</td>)x",
      0.04 + 0.9 * shortfall, cases.size(), escaped(worst.label), efficiency);
}

std::string heat_map(const std::string& name, const Family& family) {
  const auto side = only_side(family);
  const Size across = side.value_or(shortest_side);
  const bool by_type = side && !text_of(*family.front(), "type").empty();
  const Size down = side ? batch : longest_side;
  std::set<int> columns;
  std::map<std::pair<int, std::string>, std::map<int, Family>> rows;
  for (const Result* result : family) {
    const int column = *columns.insert(group_of(across.of(*result))).first;
    const int row = by_type ? 0 : group_of(down.of(*result));
    rows[{row, by_type ? text_of(*result, "type") : group_name(row)}][column].push_back(result);
  }
  std::string html =
      fmt::format(R"(<h3>{}</h3><div class="table"><table class="heat"><tr><th>{} \ {}</th>)",
                  escaped(name), by_type ? "type" : down.name, across.name);
  for (const int column : columns) html += fmt::format("<th>{}</th>", group_name(column));
  for (auto& [row, cells] : rows) {
    html += fmt::format("</tr>\n<tr><th>{}</th>", escaped(row.second));
    for (const int column : columns) html += heat_cell(cells[column]);
  }
  return html + "</tr></table></div>\n";
}

}  // namespace

std::vector<Plot> speed_plots(const Run& run) {
  const auto name_of = [](const Result& result) {
    const std::string type = text_of(result, "type");
    return type.empty() ? result.op : type + ' ' + result.op;
  };
  std::vector<Plot> plots;
  for (const auto& [name, family] : families_of(run, name_of))
    plots.push_back(speed_plot(name, family));
  return plots;
}

std::string heat_maps(const Run& run) {
  std::string html;
  for (const auto& [name, family] : families_of(run, [](const Result& x) { return x.op; }))
    html += heat_map(name, family);
  return html.empty() ? "" : paragraph("Each cell has the worst of its cases.") + html;
}

std::string roofline(const Run& run) {
  const Ceilings& ceilings = run.machine.ceilings;
  Family products;
  std::map<double, std::string> roofs;
  Range intensities, rates;
  for (const Type type : {Type::f32, Type::f64, Type::f16, Type::bf16, Type::c64, Type::c128}) {
    const std::size_t before = products.size();
    for (const Result& result : run.results) {
      if (result.ok() && result.operations > 0 && text_of(result, "type") == name_of(type))
        products.push_back(&result);
    }
    if (products.size() == before) continue;
    // Roofs that are close share a label, which would else be unreadable.
    const double rate = peak_rate(ceilings, type);
    std::string& label = roofs[rate];
    for (auto& [other, words] : roofs) {
      if (other != rate && std::abs(std::log(other / rate)) < 0.4)
        label += std::exchange(words, "");
    }
    label += fmt::format(" {}", name_of(type));
    rates.add(rate);
    rates.add(1.5 * rate);  // room for its label
    intensities.add(3 * rate / ceilings.copy_bandwidth);
  }
  if (products.empty()) return "";
  for (const Result* result : products) {
    intensities.add(result->operations / result->bytes);
    for (const Series& series : {peer, ours}) {
      if (const auto seconds = series.seconds_in(*result)) rates.add(result->operations / *seconds);
    }
  }
  const Axis x = logarithmic("operations for each byte", intensities.least, intensities.most);
  const double lowest_roof = x.least * ceilings.copy_bandwidth;
  rates.add(lowest_roof);
  Plot plot(720, 400, x, logarithmic("GFLOP/s", rates.least / giga, rates.most / giga));
  add_key(plot, *products.front());
  for (const auto& [rate, label] : roofs) {
    const Point corner{std::max(rate / ceilings.copy_bandwidth, x.least), rate / giga};
    plot.line({{x.least, std::min(lowest_roof, rate) / giga}, corner, {x.most, rate / giga}},
              limit.style);
    plot.label({x.most, rate / giga}, "end", label);
  }
  for (const Series& series : {peer, ours}) {
    for (const Result* result : products) {
      const auto seconds = series.seconds_in(*result);
      if (!seconds) continue;
      plot.dot({result->operations / result->bytes, result->operations / *seconds / giga},
               series.style, result->label + ": " + format_seconds(*seconds), 2.5);
    }
  }
  return plot.svg();
}

}  // namespace cliffless::report
