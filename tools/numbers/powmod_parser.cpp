#include "numbers/powmod_parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "cliffless/powmod.hpp"

namespace cliffless::numbers {
namespace {

using table::BadLine;
using table::Cells;
using table::shown;

bool is_decimal(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

/// No single letters: m is a modulus to some, and a message to others.
std::string_view column_called(std::string_view word) {
  if (word.ends_with('s') && word != "modulus") word.remove_suffix(1);
  if (word == "exponent" || word == "exp" || word == "power") return "exponent";
  if (word == "modulus" || word == "moduli" || word == "mod" || word == "modulo") return "modulus";
  return word == "base" ? "base" : "";
}

/// "Public exponent" is an exponent, unless a column has just that name. "Modulus bits" is none.
Cells columns_named(const Cells& names, bool is_comment) {
  static const Cells measures = {"bits", "bytes", "digits", "size", "length", "len", "id", "index"};
  Cells plain(names.size());
  Cells columns(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    auto words = table::words_in(names[i]);
    if (words.size() == 1) plain[i] = column_called(words[0]);
    if (words.size() != 2 || is_comment || is_decimal(words[1])) continue;
    if (column_called(words[0]).empty()) std::swap(words[0], words[1]);
    if (column_called(words[1]).empty() && std::ranges::count(measures, words[1]) == 0)
      columns[i] = column_called(words[0]);
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (columns[i].empty() || std::ranges::count(plain, columns[i]) > 0) columns[i] = plain[i];
  }
  return columns;
}

bool is_hexadecimal(std::string_view text) {
  return !text.empty() &&
         std::ranges::all_of(text, [](unsigned char c) { return std::isxdigit(c) != 0; });
}

std::string_view without_sign(std::string_view text) {
  return text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
}

const char* why_no_number(std::string_view text) {
  const auto is_made_of = [text](const char* set) {
    return text.find_first_not_of(set) == text.npos;
  };
  if (is_made_of("0123456789.,_' "))
    return "is not a whole number in plain digits: write it with no point, comma or grouping";
  if (table::starts_as_number(text) && is_made_of("0123456789.,eE+-") &&
      !is_made_of("0123456789.,+-")) {
    return "is in scientific notation, so a spreadsheet may have rounded it: "
           "format the column as text, and enter all the digits";
  }
  if (is_hexadecimal(text)) return "is not a decimal number: hexadecimal needs 0x in front";
  if (std::ranges::any_of(text, [](unsigned char c) { return c > 127; }))
    return "has a character outside ASCII, such as a typeset minus sign, quote or space";
  return "is not a whole number, in decimal or 0x-hexadecimal";
}

BigNumber number_in(const table::Row& row, std::string_view column) {
  const auto found = std::ranges::find(row, column, &table::Row::value_type::first);
  if (found == row.end()) throw BadLine(fmt::format("the {} is missing", column));
  const std::string_view cell = found->second;
  std::string_view digits = without_sign(cell);
  const bool is_hex = digits.starts_with("0x") || digits.starts_with("0X");
  if (is_hex ? !is_hexadecimal(digits.substr(2)) : !is_decimal(digits))
    throw BadLine(fmt::format("the {} {} {}", column, shown(cell), why_no_number(digits)));
  if (is_hex) digits.remove_prefix(2);

  BigNumber number = BigNumber::from_digits(std::string(digits), is_hex);
  const int most_bits = 32 * (column == "modulus" ? max_modulus_limbs : max_limbs);
  if (number.bits() > most_bits) {
    throw BadLine(
        fmt::format("the {} has {} bits, past the limit of {}", column, number.bits(), most_bits));
  }
  if (cell.starts_with('-') && number.bits() > 0) {
    if (column == "modulus")
      throw BadLine(fmt::format("the {} {} is negative", column, shown(cell)));
    BN_set_negative(number.get(), 1);
  }
  return number;
}

}  // namespace

const table::Format powmod_format = {.columns_named = columns_named,
                                     .needs = {{"base", "exponent", "modulus"}},
                                     .usual = {"base", "exponent", "modulus"},
                                     .fewest_cells = 3,
                                     .has_defaults = false};

PowmodItem item_in(const table::Row& row) {
  const BigNumber base = number_in(row, "base");
  const BigNumber exponent = number_in(row, "exponent");
  const BigNumber modulus = number_in(row, "modulus");
  if (modulus.bits() == 0) throw BadLine("the modulus is zero");
  if (BN_is_negative(base.get()) != 0)
    must(BN_nnmod(base.get(), base.get(), modulus.get(), temporaries()) == 1);
  return {base.limbs(), exponent.limbs(), modulus.limbs(), BN_is_negative(exponent.get()) != 0};
}

}  // namespace cliffless::numbers
