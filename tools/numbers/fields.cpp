#include "numbers/fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace cliffless::numbers {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_separator(char c) { return c == ' ' || c == '\t' || c == ',' || c == ';'; }

bool has_any(std::string_view text, std::string_view letters) {
  return text.find_first_of(letters) != std::string_view::npos;
}

/// As #NUM!, #N/A or ####, in any language. In the first column it must not make its row vanish.
bool is_spreadsheet_error(std::string_view text) {
  const std::string_view word(text.begin(), std::ranges::find_if(text, is_separator));
  if (word.size() < 3 || is_digit(word[1]) ||
      std::ranges::any_of(word, [](unsigned char c) { return std::islower(c) != 0; }))
    return false;
  const std::string_view rest = text.substr(word.size());
  return word.ends_with('!') || word.ends_with('?') || word == "#N/A" ||
         (rest.size() > 1 && rest[0] != ' ' && (is_digit(rest[1]) || rest[1] == '#'));
}

bool starts_comment(std::string_view text) {
  return text.starts_with('#') ? !is_spreadsheet_error(text) : text.starts_with("//");
}

/// Fields as they are written. Double quotes protect what they enclose.
std::vector<std::string_view> split_at_every_separator(std::string_view line) {
  std::vector<std::string_view> fields;
  std::size_t start = 0;
  std::size_t at = 0;
  for (bool is_quoted = false; at < line.size(); ++at) {
    if (line[at] == '"') is_quoted = !is_quoted;
    if (is_quoted) continue;
    const bool is_in_error = at > start && line[start] == '#';
    if (!is_in_error && starts_comment(line.substr(at))) break;
    if (!is_separator(line[at])) continue;
    if (at > start) fields.push_back(line.substr(start, at - start));
    start = at + 1;
  }
  if (at > start) fields.push_back(line.substr(start, at - start));
  return fields;
}

/// Where something else separates fields, `gap` between digits is in a number: 1,000 or 1 000.
template <class Separates>
std::vector<std::string_view> joined_across(std::string_view gap,
                                            const std::vector<std::string_view>& fields,
                                            const Separates& separates_instead) {
  if (fields.empty()) return fields;
  std::vector joined = {fields.front()};
  bool has_other_separators = false;
  for (std::size_t i = 1; i < fields.size(); ++i) {
    const std::string_view between(fields[i - 1].end(), fields[i].begin());
    has_other_separators = has_other_separators || separates_instead(between);
    if (between == gap && is_digit(fields[i - 1].back()) && is_digit(fields[i].front())) {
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
  auto written = split_at_every_separator(line);
  written = joined_across(",", written, [](std::string_view gap) { return !has_any(gap, ","); });
  written = joined_across(" ", written, [](std::string_view gap) { return has_any(gap, ",;"); });

  std::vector<std::string_view> fields;
  for (std::size_t i = 0; i < written.size(); ++i) {
    if (!fields.empty()) {
      const std::string_view gap(written[i - 1].end(), written[i].begin());
      if (std::ranges::count(gap, ',') + std::ranges::count(gap, ';') > 1) fields.emplace_back();
    }
    const std::string_view field = unquoted(written[i]);
    if (!field.empty() || !fields.empty()) fields.push_back(field);
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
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

std::string shown(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string safe;
  for (const unsigned char c : text.substr(0, longest))
    safe += std::isprint(c) != 0 ? std::string(1, c) : fmt::format("\\x{:02x}", c);
  return "'" + safe + (text.size() > longest ? "...'" : "'");
}

}  // namespace cliffless::numbers
