#include "table/cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace cliffless::table {
namespace {

constexpr auto npos = std::string_view::npos;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_blank(char c) { return c == ' ' || c == '\t'; }
bool is_punctuation(char c) { return c == ',' || c == ';'; }
bool is_separator(char c) { return is_blank(c) || is_punctuation(c); }

/// The first place outside quotes that `is_wanted`, or the end, or npos if a quote is left open.
template <class Test>
std::size_t find_unquoted(std::string_view line, std::size_t at, const Test& is_wanted) {
  for (; at < line.size() && !is_wanted(at); ++at) {
    if (line[at] != '"') continue;
    // In 24" the quote is text.
    if (at > 0 && !is_separator(line[at - 1]) && line[at - 1] != '"' && line[at - 1] != '=')
      continue;
    at = line.find('"', at + 1);
    if (at == npos) break;
  }
  return at;
}

/// As #NUM!, #N/A or ####, in any language. Taken for a comment, it would make cells vanish.
bool is_spreadsheet_error(std::string_view line, std::size_t at) {
  const std::string_view word(line.begin() + at,
                              std::find_if(line.begin() + at, line.end(), is_separator));
  if (word.size() < 3 || is_digit(word[1]) ||
      std::ranges::any_of(word, [](unsigned char c) { return std::islower(c) != 0; }))
    return false;
  const std::string_view rest = line.substr(at + word.size());
  if (word.ends_with('!') || word.ends_with('?') || word == "#N/A") return true;
  const bool opens_cell = at > 0 && line[at - 1] != ' ' && is_separator(line[at - 1]);
  if (rest.empty()) return opens_cell && (word.size() < 5 || word.ends_with('#'));
  return rest.size() > 1 && rest[0] != ' ' && (is_digit(rest[1]) || rest[1] == '#');
}

/// Also the ="123" and '123 that keep a spreadsheet from rounding a number.
std::string_view unquoted(std::string_view cell) {
  const auto is_wrapping = [](char c) { return is_blank(c) || c == '"' || c == '\''; };
  while (!cell.empty() && (is_wrapping(cell[0]) || cell.starts_with("=\""))) cell.remove_prefix(1);
  while (!cell.empty() && is_wrapping(cell.back())) cell.remove_suffix(1);
  return cell;
}

}  // namespace

Cells split(std::string_view line, char delimiter) {
  const bool at_blanks = delimiter == blanks;
  const auto ends_cell = [&](std::size_t at) {
    return line[at] == delimiter || (at_blanks && line[at] == '\t');
  };
  while (at_blanks && !line.empty() && is_separator(line.back())) line.remove_suffix(1);
  Cells cells;
  for (std::size_t start = 0; start <= line.size();) {
    const std::size_t end = std::min(find_unquoted(line, start, ends_cell), line.size());
    if (end > start || !at_blanks) cells.push_back(unquoted(line.substr(start, end - start)));
    start = end + 1;
  }
  return cells;
}

Cells split_as_fits(std::string_view line, char& delimiter, std::size_t fewest) {
  const auto is_cut_badly = [](std::string_view cell) {
    return !cell.empty() && (is_punctuation(cell.front()) || is_punctuation(cell.back()));
  };
  for (const char other : {delimiter, '\t', ';', ',', blanks}) {
    if (other == 0 || (other != blanks && line.find(other) == npos)) continue;
    Cells cells = split(line, other);
    // Among rows with another delimiter, 1,024 is one number.
    if (delimiter != 0 && other != delimiter && cells.size() < 3) continue;
    if (filled(cells) < fewest || std::ranges::any_of(cells, is_cut_badly)) continue;
    delimiter = other;
    return cells;
  }
  if (fewest > 2) return split_as_fits(line, delimiter);
  if (delimiter == 0) delimiter = blanks;
  return split(line, delimiter);
}

std::string_view without_comment(std::string_view line) {
  if (line.find('#') == npos && line.find("//") == npos) return line;
  const auto starts_comment = [line](std::size_t at) {
    if (line[at] != '#') return line.substr(at).starts_with("//");
    return (at == 0 || line[at - 1] != '#') && !is_spreadsheet_error(line, at);
  };
  return line.substr(0, find_unquoted(line, 0, starts_comment));
}

bool ends_within_quotes(std::string_view line) {
  return find_unquoted(line, 0, [](std::size_t) { return false; }) == npos;
}

std::size_t filled(const Cells& cells) { return cells.size() - std::ranges::count(cells, ""); }

bool starts_as_number(std::string_view cell) {
  const std::size_t at = cell.find_first_not_of("+-.");
  return at != npos && is_digit(cell[at]);
}

std::string shown(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string safe;
  for (const unsigned char c : text.substr(0, longest))
    safe += std::isprint(c) != 0 ? std::string(1, c) : fmt::format("\\x{:02x}", c);
  return "'" + safe + (text.size() > longest ? "...'" : "'");
}

}  // namespace cliffless::table
