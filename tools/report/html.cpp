#include "report/html.hpp"

#include <fmt/format.h>

#include "report/plot.hpp"

namespace cliffless::report {
namespace {

constexpr auto common_style = R"(
:root { color-scheme: light dark; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 1100px; margin: 2em auto; padding: 0 1em; }
h2 { margin-top: 1.8em; border-bottom: 1px solid #8884; }
h3 { margin: 0.6em 0 0.2em; font-size: 1em; }
p { margin: 0.4em 0; }
code, li, h3 { overflow-wrap: anywhere; }
.table { overflow-x: auto; }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { padding: 2px 16px 2px 0; text-align: right; white-space: nowrap; }
th:last-child, td:last-child { text-align: left; }
)";

}  // namespace

std::string escaped(std::string_view text) {
  std::string html;
  for (const char c : text) {
    if (std::string_view("&<>\"'").find(c) != std::string_view::npos) {
      html += fmt::format("&#{};", static_cast<int>(c));
    } else {
      html += c;
    }
  }
  return html;
}

std::string paragraph(std::string_view text) { return fmt::format("<p>{}</p>\n", escaped(text)); }

std::string section(std::string_view title, const std::string& html) {
  return html.empty() ? ""
                      : fmt::format("<section><h2>{}</h2>\n{}</section>\n", escaped(title), html);
}

std::string table_html(const Grid& grid) {
  if (grid.rows.empty()) return "";
  std::string html = R"(<div class="table"><table>)";
  const auto add_row = [&html](const std::vector<std::string>& cells, const char* tag) {
    html += "<tr>";
    for (const std::string& cell : cells) html += fmt::format("<{0}>{1}</{0}>", tag, escaped(cell));
    html += "</tr>\n";
  };
  add_row(grid.head, "th");
  for (const auto& row : grid.rows) add_row(row, "td");
  return html + "</table></div>\n";
}

std::string page_html(const Page& page, std::string_view body) {
  const bool has_script = !page.script.empty();
  return fmt::format(
      R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'{0}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{1}</title>
<style>{2}{3}{4}</style></head><body>
<h1>{1}</h1>
{5}{6}</body></html>
)",
      has_script ? "; script-src 'unsafe-inline'" : "", escaped(page.title), common_style,
      plot_style, page.style, body,
      has_script ? fmt::format("<script>{}</script>\n", page.script) : "");
}

}  // namespace cliffless::report
