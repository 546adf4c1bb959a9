#include "report/explanation_charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "binary/names.hpp"
#include "report/html.hpp"
#include "report/plot.hpp"
#include "report/units.hpp"

namespace cliffless::report {
namespace {

using explain::KernelProfile;

/// `vary` sets one of the block's needs to a value on the axis.
template <class Vary>
std::string occupancy_curve(const findings::Multiprocessor& multiprocessor,
                            const findings::Block& block, const Axis& axis, double now, int points,
                            const Vary& vary) {
  const auto percent = [&](const findings::Block& other) {
    return 100 * findings::occupancy(multiprocessor, other).fraction;
  };
  Plot plot(330, 190, axis, {"occupancy, %", 0, 100, 25});
  std::vector<Point> curve;
  for (int i = 1; i <= points; ++i) {
    const double value = axis.most * i / points;
    findings::Block other = block;
    vary(other, value);
    curve.emplace_back(value, percent(other));
  }
  plot.line(curve, "ours");
  plot.dot({now, percent(block)}, "peer", "as it ran");
  return plot.svg();
}

constexpr std::array zooms = {1, 10, 100};
constexpr std::array bar_styles = {"kernel", "transfer", "copy", "loading", "replay"};
constexpr int lane_height = 26;

/// Positions are percentages, so that the style sheet can stretch the picture and not its text.
std::string time_ticks(double seconds, int zoom) {
  const double step = round_step(seconds / zoom / 8);
  const bool in_seconds = step >= 0.1;
  std::string svg = fmt::format(R"(<g class="zoom{}">)", zoom);
  for (int i = 0; i * step < seconds; ++i) {
    svg += fmt::format(
        R"(<line class="grid" x1="{0:.4f}%" x2="{0:.4f}%" y2="100%"/><text x="{0:.4f}%" dx="4" y="16">{1:.7g} {2}</text>)",
        100 * i * step / seconds, i * step * (in_seconds ? 1 : 1e3), in_seconds ? "s" : "ms");
  }
  return svg + "</g>\n";
}

std::string bar_svg(const explain::Bar& bar, const explain::Timeline& timeline, int top) {
  const double scale = 100.0 / static_cast<double>(timeline.end - timeline.start);
  const double busy = trace::to_seconds(bar.busy);
  std::string tip = fmt::format("{}: {}", bar.label, format_seconds(busy));
  std::string shade;
  if (bar.count > 1) {
    tip =
        fmt::format("{} in {} operations, such as {}", format_seconds(busy), bar.count, bar.label);
    shade =
        fmt::format(R"( opacity="{:.2f}")",
                    std::min(1.0, 0.3 + 0.7 * busy / trace::to_seconds(bar.end - bar.start + 1)));
  }
  return fmt::format(
      R"(<rect class="{}" x="{:.4f}%" width="{:.4f}%" y="{}" height="{}"{}><title>{}</title></rect>)"
      "\n",
      bar_styles.at(static_cast<std::size_t>(bar.kind)), (bar.start - timeline.start) * scale,
      std::max(1e-4, (bar.end - bar.start) * scale), top + 4, lane_height - 8, shade, escaped(tip));
}

}  // namespace

std::string timeline_chart(const explain::Timeline& timeline) {
  if (timeline.lanes.empty()) return "";
  std::string html = "Zoom:";
  std::string svg;
  for (const int zoom : zooms) {
    html += fmt::format(
        R"( <input type="radio" name="zoom" id="zoom{0}"{1}><label for="zoom{0}">{0}×</label>)",
        zoom, zoom == 1 ? " checked" : "");
    svg += time_ticks(trace::to_seconds(timeline.end - timeline.start), zoom);
  }
  html += R"(<div class="timeline"><div class="lanes">)";
  int top = lane_height;
  for (const explain::Lane& lane : timeline.lanes) {
    html += fmt::format("<div>{}</div>", escaped(lane.name));
    for (const explain::Bar& bar : lane.bars) svg += bar_svg(bar, timeline, top);
    top += lane_height;
  }
  html += fmt::format(
      R"(</div><div class="track"><svg role="img" aria-label="timeline" height="{}">{}</svg></div></div>)",
      top, svg);
  html +=
      R"(<p class="key"><i class="kernel"></i>kernel <i class="transfer"></i>copy to or from the host )"
      R"(<i class="copy"></i>copy or fill within the GPU <i class="loading"></i>loading code <i class="replay"></i>replay</p>)";
  if (timeline.omitted_lanes > 0)
    html += fmt::format("<p>Not shown: {}.</p>", counted(timeline.omitted_lanes, "quieter stream"));
  return html;
}

std::string occupancy_charts(const KernelProfile& kernel) {
  const auto multiprocessor = findings::multiprocessor_of(kernel.device.sm);
  if (!multiprocessor) return "";
  const findings::Block& block = kernel.needs;
  const auto most_kib = static_cast<int>(multiprocessor->block_shared_bytes / 1024);
  return occupancy_curve(*multiprocessor, block, {"threads in a block", 0, 1024, 256},
                         block.threads, 32,
                         [](findings::Block& other, double value) {
                           other.threads = static_cast<int>(value);
                         }) +
         occupancy_curve(*multiprocessor, block, {"registers of a thread", 0, 255, 64},
                         block.registers, 255,
                         [](findings::Block& other, double value) {
                           other.registers = static_cast<int>(value);
                         }) +
         occupancy_curve(
             *multiprocessor, block, {"shared memory of a block, KiB", 0, 1.0 * most_kib, 32},
             block.shared_bytes / 1024.0, most_kib, [](findings::Block& other, double value) {
               other.shared_bytes = std::llround(1024 * value);
             });
}

std::string roofline_chart(const explain::Explanation& explanation, const trace::Device& device) {
  constexpr std::size_t most_points = 20;
  constexpr double giga = 1e9;
  std::vector<std::pair<const KernelProfile*, explain::RooflinePoint>> points;
  for (const KernelProfile& kernel : explanation.kernels) {
    const auto point = kernel.counters ? kernel.counters->roofline() : std::nullopt;
    if (point && kernel.device.name == device.name && points.size() < most_points)
      points.emplace_back(&kernel, *point);
  }
  if (points.empty() || device.bandwidth <= 0) return "";

  std::map<std::string_view, double> roofs;
  double least_intensity = 0.1, most_intensity = 0, least_rate = HUGE_VAL, most_rate = 0;
  for (const auto& [kernel, point] : points) {
    roofs[point.unit] = std::max(roofs[point.unit], point.peak_rate);
    least_intensity = std::min(least_intensity, point.intensity);
    most_intensity =
        std::max({most_intensity, point.intensity, 3 * point.peak_rate / device.bandwidth});
    least_rate = std::min(least_rate, point.rate);
    most_rate = std::max(most_rate, point.peak_rate);
  }
  const Axis x =
      logarithmic("operations for each byte of device memory", least_intensity, most_intensity);
  const double lowest_roof = x.least * device.bandwidth;
  Plot plot(720, 400, x,
            logarithmic("GFLOP/s", std::min(least_rate, lowest_roof) / giga, most_rate / giga));
  for (const auto& [unit, rate] : roofs) {
    plot.line({{x.least, lowest_roof / giga},
               {rate / device.bandwidth, rate / giga},
               {x.most, rate / giga}},
              "ours");
    plot.label({x.most, rate / giga}, "end", unit);
  }
  std::string key;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto& [kernel, point] = points[i];
    const std::string words =
        fmt::format("{}, grid {}: {} in {}", binary::brief(kernel->name()),
                    explain::text_of(kernel->grid), format_rate(point.rate), point.unit);
    plot.dot({point.intensity, point.rate / giga}, "peer", words);
    plot.label({point.intensity, point.rate / giga}, "middle", std::to_string(i + 1));
    key += fmt::format("<li>{}</li>", escaped(words));
  }
  return fmt::format("<p>The slope is the memory's peak of {}.</p>{}<ol>{}</ol>",
                     format_bandwidth(device.bandwidth), plot.svg(), key);
}

}  // namespace cliffless::report
