#include "table/header.hpp"

#include <algorithm>
#include <cctype>
#include <iterator>
#include <sstream>

namespace cliffless::table {
namespace {

std::string without_remarks(std::string_view text) {
  std::string rest;
  bool is_remark = false;
  for (const char c : text) {
    if (c == '(' && rest.ends_with(' ')) rest.pop_back();
    if (!is_remark && c != '(') rest += c;
    if (c == '(' || c == ')') is_remark = c == '(';
  }
  return rest;
}

/// As "list of keys", by a word that names no column, unless blanks line the words up.
bool is_sentence(std::string_view line) {
  static const Cells links = {"the", "this", "of", "for", "from", "by", "on", "to", "with"};
  const auto is_link = [](std::string_view word) { return std::ranges::count(links, word) > 0; };
  return std::ranges::any_of(words_in(line), is_link) &&
         line.find("  ", line.find_first_not_of(' ')) >= line.find_last_not_of(' ');
}

/// Whether the names are a list, and no prose that happens to mention the columns.
bool is_list(const Header& header, std::string_view line, bool is_comment) {
  const auto is_phrase = [](std::string_view x) {
    return x < "A" || x.find_first_of(" ^*=.:") != x.npos;
  };
  const std::size_t known = filled(header.columns);
  const std::size_t others = header.ignored.size();
  if (is_comment && std::ranges::any_of(header.ignored, is_phrase)) return false;
  if (others == 0 || header.delimiter != blanks) return true;
  return !is_sentence(line) && (is_comment ? known > 2 * others : known > 1 || others == 1);
}

bool speaks_of_another_order(std::string_view line, const Format& format) {
  std::vector<Cells::const_iterator> places;
  for (const std::string& word : words_in(line)) {
    const auto place = std::ranges::find(format.usual, format.columns_named({word}, false)[0]);
    if (place != format.usual.end()) places.push_back(place);
  }
  return !std::ranges::is_sorted(places);
}

std::size_t count_names(const Cells& cells) {
  const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0 || c > 127; };
  return std::ranges::count_if(cells, [&](std::string_view cell) {
    return !starts_as_number(cell) && std::ranges::any_of(cell, is_letter);
  });
}

Header judged(std::string_view line, bool is_comment, const Format& format) {
  Header header;
  Cells names = split_as_fits(line, header.delimiter);
  const std::string bare = without_remarks(line);
  if (header.delimiter == blanks) names = split(bare, blanks);
  for (; !names.empty() && names.back().empty(); names.pop_back()) header.has_margin = true;
  header.columns = format.columns_named(names, is_comment);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (header.columns[i].empty() && !names[i].empty()) header.ignored.emplace_back(names[i]);
  }

  const auto has = [&](std::string_view x) { return std::ranges::count(header.columns, x) > 0; };
  const auto is_met = [&](const Cells& need) { return std::ranges::all_of(need, has); };
  header.is_understood =
      is_list(header, bare, is_comment) && std::ranges::any_of(format.needs, is_met);

  // A comment may hold a row that was taken out, but a plain line of numbers is a damaged one.
  const auto count = is_comment ? count_names : filled;
  if (header.delimiter != blanks) header.width = count(names);
  if (!is_sentence(bare)) header.width = std::max(header.width, count(split(line, blanks)));
  const bool is_in_cells = !is_comment && header.delimiter != blanks && count_names(names) > 1;
  if (header.width > any_width || is_in_cells || speaks_of_another_order(line, format))
    header.width = any_width;
  return header;
}

}  // namespace

Header header_in(std::string_view line, bool is_comment, const Format& format) {
  if (is_comment) line.remove_prefix(std::min(line.find_first_not_of("# "), line.size()));
  const Header cut = judged(without_comment(line), is_comment, format);
  const Header whole = judged(line, is_comment, format);  // in "Run #", no comment starts
  return whole.delimiter != blanks && filled(whole.columns) >= filled(cut.columns) ? whole : cut;
}

std::vector<std::string> words_in(std::string_view text) {
  std::string letters = without_remarks(text);
  std::ranges::transform(letters, letters.begin(), [](unsigned char c) {
    return std::isalnum(c) != 0 ? std::tolower(c) : ' ';
  });
  std::istringstream words(letters);
  return {std::istream_iterator<std::string>(words), {}};
}

}  // namespace cliffless::table
