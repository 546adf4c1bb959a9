#include "report/grid.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace cliffless::report {
namespace {

/// Of UTF-8, which has the µ.
std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

std::string grid_text(std::string_view title, Grid grid) {
  if (grid.rows.empty()) return "";
  grid.rows.insert(grid.rows.begin(), grid.head);
  std::vector<std::size_t> widths(grid.head.size() - 1);
  for (const auto& row : grid.rows) {
    for (std::size_t i = 0; i < widths.size(); ++i)
      widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string text = fmt::format("\n{}\n", title);
  for (const auto& row : grid.rows) {
    for (std::size_t i = 0; i < widths.size(); ++i)
      text += fmt::format("  {:>{}}", row[i], widths[i]);
    text += "  " + row.back() + '\n';
  }
  return text;
}

}  // namespace cliffless::report
