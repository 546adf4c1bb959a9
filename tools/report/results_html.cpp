#include "report/files.hpp"
#include "report/html.hpp"
#include "report/parameters.hpp"
#include "report/result_charts.hpp"
#include "report/text.hpp"
#include "report/units.hpp"

namespace cliffless::report {
namespace {

constexpr Page page{.title = "cliffless bench",
                    .style = R"(
.heat td, .heat th { padding: 3px 8px; text-align: center; }
.heat td { border: 1px solid Canvas; }
.failed { color: #d55e00; font-weight: bold; }
th button { all: unset; cursor: pointer; }
th button:focus-visible { outline: 2px solid; }
[aria-sort=ascending] button::after { content: " ▲"; }
[aria-sort=descending] button::after { content: " ▼"; }
)",
                    .script = R"(
const table = document.getElementById("cases"), heads = [...table.tHead.rows[0].cells];
const collator = new Intl.Collator("en", {numeric: true});
heads.forEach((head, column) => head.onclick = () => {
  const sign = head.ariaSort === "ascending" ? -1 : 1;
  heads.forEach(other => other.ariaSort = null);
  head.ariaSort = sign > 0 ? "ascending" : "descending";
  const order = (a, b) => {
    if (!("figure" in a.dataset)) return sign * collator.compare(a.textContent, b.textContent);
    const [x, y] = [a.dataset.figure, b.dataset.figure];
    return x && y ? sign * (x - y) : !x - !y;
  };
  const rows = [...table.tBodies[0].rows].sort((a, b) => order(a.cells[column], b.cells[column]));
  table.tBodies[0].replaceChildren();
  for (const row of rows) table.tBodies[0].append(row);
});
)"};

template <class Format>
std::string figure_cell(std::optional<double> figure, const Format& format) {
  if (!figure) return R"(<td data-figure="">-</td>)";
  return fmt::format(R"(<td data-figure="{:.6g}">{}</td>)", *figure, format(*figure));
}

std::string row_html(const Result& result) {
  const std::string failure =
      fmt::format(R"( <span class="failed">FAILED: {}</span>)", escaped(result.ours.failure));
  return fmt::format("<tr>{}{}{}{}{}{}<td>{}</td><td><code>{}</code>{}</td></tr>\n",
                     figure_cell(seconds_of(result.ours), format_seconds),
                     figure_cell(seconds_of(result.peer), format_seconds),
                     figure_cell(result.speedup(), format_speedup),
                     figure_cell(result.efficiency(), format_efficiency),
                     figure_cell(result.bytes, format_bytes),
                     figure_cell(result.ours.error, format_error), escaped(result.ours.name),
                     escaped(arguments_of(result)), result.ok() ? "" : failure);
}

std::string cases_html(const Run& run) {
  std::string html = paragraph("A click on a heading sorts by it.") +
                     R"(<div class="table"><table id="cases"><thead><tr>)";
  for (const std::string& head :
       {std::string("cliffless"), peer_of(run.results), std::string("speed-up"),
        std::string("efficiency"), std::string("data"), std::string("error"), std::string("kernel"),
        std::string("cliffless bench ...")})
    html += fmt::format("<th><button>{}</button></th>", escaped(head));
  html += "</tr></thead><tbody>\n";
  for (const Result& result : run.results) html += row_html(result);
  return html + "</tbody></table></div>\n";
}

}  // namespace

std::string to_html(const Run& run) {
  std::string html = fmt::format("<p><code>{}</code></p>\n", escaped(run.command));
  html += paragraph(fmt::format(
      "{} on {}, which copies at {}. Efficiency is the least time that its measured bandwidth and "
      "arithmetic allow, over the time taken.",
      counted(run.results.size(), "case"), run.machine.info.name,
      format_bandwidth(run.machine.ceilings.copy_bandwidth)));
  for (const std::string& line : summary_of(run.results)) html += paragraph(line);
  std::string speeds;
  for (const Plot& plot : speed_plots(run)) speeds += plot.svg();
  html += section("Speed", speeds);
  html += section("Efficiency", heat_maps(run));
  html += section("Roofline", roofline(run));
  html += section("Cases", cases_html(run));
  return page_html(page, html);
}

}  // namespace cliffless::report
