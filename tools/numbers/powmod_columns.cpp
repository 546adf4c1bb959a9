#include "numbers/powmod_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <string>
#include <vector>

#include "numbers/fields.hpp"
#include "numbers/line_reader.hpp"

namespace cliffless::numbers {
namespace {

using Fields = std::vector<std::string_view>;

std::optional<Role> role_named(std::string_view field) {
  std::string name(field);
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (name == "base") return base_role;
  if (name == "exponent" || name == "exp" || name == "power") return exponent_role;
  if (name == "modulus" || name == "mod" || name == "modulo") return modulus_role;
  return std::nullopt;
}

/// Empty unless each role is named once.
std::optional<std::array<std::size_t, 3>> places_in(const Fields& names) {
  std::array<std::size_t, 3> places{};
  for (const Role role : {base_role, exponent_role, modulus_role}) {
    if (std::ranges::count(names, role, role_named) != 1) return std::nullopt;
    places[role] = std::ranges::find(names, role, role_named) - names.begin();
  }
  return places;
}

}  // namespace

std::optional<PowmodColumns> PowmodColumns::named_in(std::string_view header) {
  PowmodColumns columns;
  for (const char delimiter : {',', ';', '\t'}) {
    Fields cells = split_cells(header, delimiter);
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    const auto places = places_in(cells);
    if (!places || cells.size() == places->size()) continue;
    columns.places_ = *places;
    columns.count_ = cells.size();
    columns.delimiter_ = delimiter;
    return columns;
  }

  const Fields words = split_fields(header);
  Fields names = words;
  std::erase_if(names, [](std::string_view word) { return !role_named(word); });
  if (const auto places = places_in(names)) {
    columns.places_ = *places;
    return columns;
  }
  if (words.size() != columns.count_) return std::nullopt;
  for (const Role usual : {base_role, exponent_role, modulus_role}) {
    if (role_named(words[usual]).value_or(usual) != usual)
      throw BadLine("to put the columns in another order, name them base, exponent and modulus");
  }
  return std::nullopt;
}

std::array<std::string_view, 3> PowmodColumns::pick(std::string_view line) const {
  Fields fields = delimiter_ ? split_cells(line, *delimiter_) : split_fields(line);
  while (fields.size() > count_ && fields.back().empty()) fields.pop_back();
  if (fields.size() != count_) {
    throw BadLine(fmt::format("it has {} {}, but needs {}{}", fields.size(),
                              fields.size() == 1 ? "field" : "fields", count_,
                              delimiter_ ? ", as in the header" : ": base, exponent and modulus"));
  }
  return {fields[places_[base_role]], fields[places_[exponent_role]],
          fields[places_[modulus_role]]};
}

}  // namespace cliffless::numbers
