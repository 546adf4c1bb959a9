#include <fmt/format.h>

#include <algorithm>

#include "binary/names.hpp"
#include "report/explained_run.hpp"
#include "report/explanation_charts.hpp"
#include "report/html.hpp"
#include "report/units.hpp"

namespace cliffless::report {
namespace {

constexpr std::size_t most_kernels = 50;
constexpr std::size_t most_curves = 8;

constexpr Page page{.title = "cliffless explain", .style = R"(
article { border-left: 4px solid #d55e00; padding-left: 1em; margin: 1.2em 0; }
h3 span { font-weight: normal; }
.timeline { display: flex; gap: 8px; }
.lanes { padding-top: 26px; font-size: 12px; line-height: 26px; white-space: nowrap; }
.track { flex: 1; overflow-x: auto; }
.track svg { width: 100%; }
.zoom10, .zoom100, #zoom1:not(:checked) ~ * .zoom1 { display: none; }
#zoom10:checked ~ * .zoom10, #zoom100:checked ~ * .zoom100 { display: inline; }
#zoom10:checked ~ * svg { width: 1000%; }
#zoom100:checked ~ * svg { width: 10000%; }
rect { fill: var(--colour); stroke: var(--colour); stroke-width: 0.5; }
.key { font-size: 13px; }
.key i { display: inline-block; width: 10px; height: 10px; margin: 0 4px 0 10px; background: var(--colour); }
.kernel { --colour: #2a85c7; }
.transfer { --colour: #e69f00; }
.copy { --colour: #009e73; }
.loading { --colour: #cc79a7; }
.replay { --colour: #999; }
)"};

std::string findings_html(const explain::Explanation& explanation) {
  if (explanation.findings.empty())
    return explanation.saw_it_all() ? paragraph("No findings.") : "";
  std::string html;
  for (const findings::Finding& finding : explanation.findings) {
    html += fmt::format("<article><h3>{} <span>{}</span></h3>", findings::name_of(finding.id),
                        finding.seconds ? "costs up to " + format_seconds(*finding.seconds) : "");
    if (!finding.kernel.empty())
      html += fmt::format("<p><code>{}</code></p>", escaped(finding.kernel));
    html +=
        fmt::format("{}<p><b>Why:</b> {}</p><p><b>Fix:</b> {}</p></article>\n",
                    paragraph(finding.evidence), escaped(finding.cause), escaped(finding.advice));
  }
  return html;
}

std::string occupancy_html(const explain::Explanation& explanation) {
  std::string html;
  for (const auto& kernel :
       std::span(explanation.kernels).first(std::min(explanation.kernels.size(), most_curves))) {
    const auto occupancy = kernel.occupancy();
    if (!occupancy) continue;
    const std::string limit =
        occupancy->fraction < 1
            ? fmt::format(", limited by {}", findings::name_of(occupancy->limiter))
            : "";
    html += fmt::format("<h3>{} <span>{}{}</span></h3>{}\n", escaped(binary::brief(kernel.name())),
                        format_percent(occupancy->fraction), limit, occupancy_charts(kernel));
  }
  if (html.empty()) return "";
  return paragraph("Each curve varies one of a block's needs. The dot is the kernel as it ran.") +
         html;
}

std::string roofline_html(const ExplainedRun& run) {
  std::string html;
  for (const trace::Device& device : run.explanation.devices)
    html += roofline_chart(run.explanation, device);
  if (!html.empty() || run.explanation.kernels.empty()) return html;
  return paragraph(run.asked_for_counters ? "No floating-point arithmetic was counted."
                                          : "It needs --counters.");
}

}  // namespace

std::string explanation_html(const ExplainedRun& run) {
  std::string html = fmt::format("<p><code>{}</code></p>\n", escaped(run.command));
  html += paragraph(summary_of(run));
  for (const std::string& note : notes_of(run)) html += paragraph("Note: " + note);
  html += section("Where the time went", table_html(time_table(run)));
  html += section("Findings", findings_html(run.explanation));
  html += section("Timeline", timeline_chart(run.explanation.timeline));
  html += section("Kernels", table_html(kernel_table(run, most_kernels)));
  html += section("Counters, from the first launch of each",
                  table_html(counter_table(run, most_kernels)));
  html += section("Roofline", roofline_html(run));
  html += section("Occupancy", occupancy_html(run.explanation));
  return page_html(page, html);
}

}  // namespace cliffless::report
