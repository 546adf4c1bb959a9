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

/// As in "list of keys" or "RSA test vectors": a header's names are all capitalised, or none is.
bool is_sentence(const Cells& words) {
  const auto is_link = [](std::string_view x) { return x == "the" || x == "of" || x == "for"; };
  const auto is_small = [](std::string_view word) { return word >= "a" && word < "{"; };
  return std::ranges::any_of(words, is_link) ||
         (std::ranges::any_of(words, is_small) && words[0] >= "A" && words[0] < "[");
}

/// As m or x1.
bool is_symbol(std::string_view name) {
  return name > "A" && (name.size() == 1 || (name.size() == 2 && name[1] <= '9'));
}

/// Whether the names are a list, and no prose that happens to mention a column.
bool is_list(const Header& header, const Cells& names, bool is_comment, const Format& format) {
  const auto is_phrase = [](std::string_view x) {
    return x < "A" || x.find_first_of(" ^*=.:") != x.npos;
  };
  if (header.ignored.empty()) return true;
  if (is_comment && std::ranges::any_of(header.ignored, is_phrase)) return false;
  const std::size_t known = filled(header.columns);
  const std::size_t likely = known + std::ranges::count_if(header.ignored, is_symbol);
  if (header.delimiter != blanks) return !is_comment || likely > 0 || names.size() > 2;
  const bool is_long = names.size() > format.usual.size();
  if (2 * likely > names.size()) return !is_comment || !is_long;
  if (is_comment) return false;
  return is_long ? known > 1 && !is_sentence(names) : likely > 0 || !is_sentence(names);
}

/// A comment may do so in passing, among many other words.
bool speaks_of_another_order(std::string_view line, bool is_comment, const Format& format) {
  const auto words = words_in(line);
  std::vector<Cells::const_iterator> places;
  places.reserve(words.size());
  for (const std::string& word : words)
    places.push_back(std::ranges::find(format.usual, format.columns_named({word}, false)[0]));
  std::erase(places, format.usual.end());
  return !std::ranges::is_sorted(places) && (!is_comment || 2 * places.size() > words.size());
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
  const bool lists = is_list(header, names, is_comment, format);
  const bool has_enough =
      filled(names) >= format.fewest_cells || std::ranges::count_if(names, is_symbol) > 1;
  const bool is_lined_up =
      !is_comment && bare.find("  ", bare.find_first_not_of(' ')) < bare.find_last_not_of(' ');
  if (lists && std::ranges::any_of(format.needs, is_met)) {
    header.kind = Header::Kind::understood;
  } else if (((lists || is_lined_up) && has_enough) ||
             speaks_of_another_order(line, is_comment, format)) {
    header.kind = Header::Kind::unknown;
  }
  return header;
}

}  // namespace

Header header_in(std::string_view line, bool is_comment, const Format& format) {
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
