#include "numbers/fields.hpp"

#include <algorithm>
#include <array>

namespace cliffless::numbers {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_separator(char c) { return c == ' ' || c == '\t' || c == ',' || c == ';'; }

/// A spreadsheet's error in the first column must not make its row vanish.
bool starts_comment(std::string_view text) {
  constexpr std::array errors = {"#DIV/0!", "#N/A",  "#NAME?", "#NULL!",
                                 "#NUM!",   "#REF!", "#VALUE!"};
  if (!text.starts_with('#')) return text.starts_with("//");
  return std::ranges::none_of(errors,
                              [text](const char* error) { return text.starts_with(error); });
}

/// Fields as they are written. Double quotes protect what they enclose.
std::vector<std::string_view> split_at_every_separator(std::string_view line) {
  std::vector<std::string_view> fields;
  std::size_t start = 0;
  std::size_t at = 0;
  for (bool is_quoted = false; at < line.size(); ++at) {
    if (line[at] == '"') is_quoted = !is_quoted;
    if (is_quoted) continue;
    if (starts_comment(line.substr(at))) break;
    if (!is_separator(line[at])) continue;
    if (at > start) fields.push_back(line.substr(start, at - start));
    start = at + 1;
  }
  if (at > start) fields.push_back(line.substr(start, at - start));
  return fields;
}

/// Where something else separates fields, a comma between digits is in a number: 1,000 or 1,2E+30.
std::vector<std::string_view> with_commas_in_numbers(const std::vector<std::string_view>& fields) {
  if (fields.empty()) return fields;
  std::vector joined = {fields.front()};
  bool has_other_separators = false;
  for (std::size_t i = 1; i < fields.size(); ++i) {
    const std::string_view gap(fields[i - 1].end(), fields[i].begin());
    has_other_separators = has_other_separators || gap.find(',') == std::string_view::npos;
    if (gap == "," && is_digit(fields[i - 1].back()) && is_digit(fields[i].front())) {
      joined.back() = {joined.back().begin(), fields[i].end()};
    } else {
      joined.push_back(fields[i]);
    }
  }
  return has_other_separators ? joined : fields;
}

/// Also the ="123" and '123 that keep a spreadsheet from rounding a number.
std::string_view unquoted(std::string_view field) {
  constexpr std::string_view wrapping = "\"' \t";
  if (field.starts_with("=\"")) field.remove_prefix(1);
  field.remove_prefix(std::min(field.find_first_not_of(wrapping), field.size()));
  return field.substr(0, field.find_last_not_of(wrapping) + 1);
}

}  // namespace

std::vector<std::string_view> split_fields(std::string_view line) {
  auto fields = with_commas_in_numbers(split_at_every_separator(line));
  std::ranges::transform(fields, fields.begin(), unquoted);
  std::erase(fields, "");
  return fields;
}

std::vector<std::string_view> split_cells(std::string_view line, char delimiter) {
  std::vector<std::string_view> cells;
  std::size_t start = 0;
  bool is_quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '"') is_quoted = !is_quoted;
    if (is_quoted || line[at] != delimiter) continue;
    cells.push_back(unquoted(line.substr(start, at - start)));
    start = at + 1;
  }
  cells.push_back(unquoted(line.substr(start)));
  return cells;
}

}  // namespace cliffless::numbers
