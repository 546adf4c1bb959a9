#include "numbers/powmod_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <string>
#include <utility>
#include <vector>

#include "numbers/fields.hpp"
#include "numbers/line_reader.hpp"

namespace cliffless::numbers {
namespace {

using Fields = std::vector<std::string_view>;
using Words = std::vector<std::string>;
using Places = std::array<std::size_t, 3>;

constexpr std::array roles = {base_role, exponent_role, modulus_role};

/// The runs of letters, in lower case. What stands in parentheses is a remark.
Words words_in(std::string_view text) {
  Words words(1);
  bool is_remark = false;
  for (const unsigned char c : text) {
    if (c == '(' || c == ')') is_remark = c == '(';
    if (std::isalpha(c) != 0 && !is_remark) {
      words.back() += static_cast<char>(std::tolower(c));
    } else {
      words.emplace_back();
    }
  }
  std::erase(words, "");
  return words;
}

std::optional<Role> role_named(std::string_view word) {
  if (word.ends_with('s') && word != "modulus") word.remove_suffix(1);
  if (word == "base") return base_role;
  if (word == "exponent" || word == "exp" || word == "power") return exponent_role;
  if (word == "modulus" || word == "moduli" || word == "mod" || word == "modulo")
    return modulus_role;
  return std::nullopt;
}

/// The one column that has the role's name, or else the one that has it beside another word.
std::optional<std::size_t> place_of(Role role, const std::vector<Words>& names) {
  for (const std::size_t length : {1, 2}) {
    const auto fits = [&](const Words& name) {
      return name.size() == length && std::ranges::count(name, role, role_named) == 1 &&
             std::ranges::count(name, std::optional<Role>(), role_named) == std::ssize(name) - 1;
    };
    const auto count = std::ranges::count_if(names, fits);
    if (count == 1) return std::ranges::find_if(names, fits) - names.begin();
    if (count > 1) break;
  }
  return std::nullopt;
}

std::optional<Places> places_in(const std::vector<Words>& names) {
  Places places{};
  for (const Role role : roles) {
    const auto place = place_of(role, names);
    if (!place) return std::nullopt;
    places[role] = *place;
  }
  return places;
}

std::vector<Words> names_in(const Fields& cells) {
  std::vector<Words> names(cells.size());
  std::ranges::transform(cells, names.begin(), words_in);
  return names;
}

Fields cells_in(std::string_view header, char delimiter) {
  Fields cells = split_cells(header, delimiter);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  // Several tabs may only line the names up.
  if (delimiter == '\t' && !header.starts_with('\t') &&
      std::ssize(cells) - std::ranges::count(cells, "") == std::ssize(roles))
    std::erase(cells, "");
  return cells;
}

/// The header's columns, by the first separator that makes three or more.
std::pair<std::vector<Words>, std::optional<char>> columns_in(std::string_view header) {
  for (const char delimiter : {';', '\t', ','}) {
    const Fields cells = cells_in(header, delimiter);
    if (cells.size() >= roles.size()) return {names_in(cells), delimiter};
  }
  std::vector<Words> names;
  for (const std::string& word : words_in(header)) names.push_back({word});
  return {names, std::nullopt};
}

}  // namespace

std::optional<PowmodColumns> PowmodColumns::named_in(std::string_view header) {
  const auto [names, delimiter] = columns_in(header);
  const bool has_others = names.size() > roles.size();
  const auto places = places_in(names);
  if (!places || (has_others && !delimiter)) return std::nullopt;
  PowmodColumns columns;
  columns.places_ = *places;
  columns.count_ = names.size();
  if (has_others) columns.delimiter_ = delimiter;
  return columns;
}

std::optional<PowmodColumns> PowmodColumns::named_in_comment(std::string_view comment) {
  const auto is_phrase = [](const Words& name) { return name.size() > 1; };
  if (std::ranges::any_of(columns_in(comment).first, is_phrase)) return std::nullopt;
  return named_in(comment);
}

bool PowmodColumns::hints_at_another_order(std::string_view words) {
  std::vector<Role> mentioned;
  for (const std::string& word : words_in(words)) {
    if (const auto role = role_named(word)) mentioned.push_back(*role);
  }
  if (!std::ranges::is_sorted(mentioned)) return true;

  const auto names = columns_in(words).first;
  if (names.size() != roles.size()) return false;
  if (names[base_role] == Words{"n"}) return true;  // as in RSA's n, e, m
  return std::ranges::any_of(roles, [&names](Role usual) {
    return std::ranges::any_of(names[usual], [usual](const std::string& word) {
      return role_named(word == "e" ? "exponent" : word).value_or(usual) != usual;
    });
  });
}

std::array<std::string_view, 3> PowmodColumns::pick(std::string_view line, Fields fields) const {
  if (delimiter_) fields = split_cells(line, *delimiter_);
  while (fields.size() > count_ && fields.back().empty()) fields.pop_back();
  if (fields.size() != count_) {
    throw BadLine(fmt::format("{} has {} {}, but needs {}{}", shown(line), fields.size(),
                              fields.size() == 1 ? "field" : "fields", count_,
                              delimiter_ ? ", as in the header" : ": base, exponent and modulus"));
  }
  return {fields[places_[base_role]], fields[places_[exponent_role]],
          fields[places_[modulus_role]]};
}

}  // namespace cliffless::numbers
