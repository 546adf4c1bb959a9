#include "numbers/powmod_parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>
#include <vector>

#include "cliffless/powmod.hpp"
#include "numbers/fields.hpp"
#include "numbers/line_reader.hpp"

namespace cliffless::numbers {
namespace {

constexpr std::array role_names = {"base", "exponent", "modulus"};

bool is_decimal(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

bool is_hexadecimal(std::string_view text) {
  return !text.empty() &&
         std::ranges::all_of(text, [](unsigned char c) { return std::isxdigit(c) != 0; });
}

std::string_view without_sign(std::string_view text) {
  return text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
}

/// As 1.2E+30 or 1,2E+30.
bool is_scientific(std::string_view text) {
  const std::size_t letter = text.find_first_of("eE");
  return letter != std::string_view::npos && is_decimal(text.substr(0, 1)) &&
         text.find_first_not_of("0123456789.,") == letter &&
         is_decimal(without_sign(text.substr(letter + 1)));
}

const char* why_no_number(std::string_view text) {
  if (text.empty()) return "is missing";
  if (is_scientific(text)) {
    return "is in scientific notation, so a spreadsheet may have rounded it: "
           "format the column as text, and enter all the digits";
  }
  if (is_hexadecimal(text)) return "is not a decimal number: hexadecimal needs 0x in front";
  if (text.find_first_not_of("0123456789.,_' ") == std::string_view::npos)
    return "is not a whole number in plain digits: write it with no point, comma or grouping";
  if (std::ranges::any_of(text, [](unsigned char c) { return c > 127; }))
    return "has a character outside ASCII, such as a typeset minus sign, quote or space";
  return "is not a whole number, in decimal or 0x-hexadecimal";
}

BigNumber number_in(std::string_view field, Role role) {
  std::string_view digits = without_sign(field);
  const bool is_hex = digits.starts_with("0x") || digits.starts_with("0X");
  if (is_hex ? !is_hexadecimal(digits.substr(2)) : !is_decimal(digits))
    throw BadLine(
        fmt::format("the {} {} {}", role_names[role], shown(field), why_no_number(digits)));
  if (is_hex) digits.remove_prefix(2);

  BigNumber number = BigNumber::from_digits(std::string(digits), is_hex);
  const int most_bits = 32 * (role == modulus_role ? max_modulus_limbs : max_limbs);
  if (number.bits() > most_bits) {
    throw BadLine(fmt::format("the {} has {} bits, past the limit of {}", role_names[role],
                              number.bits(), most_bits));
  }
  if (field.starts_with('-') && number.bits() > 0) {
    if (role != base_role)
      throw BadLine(fmt::format("the {} {} is negative", role_names[role], shown(field)));
    BN_set_negative(number.get(), 1);
  }
  return number;
}

/// Digits that end no name, as those of x1 and col_1 do. Full-width ones count.
bool has_figure(std::string_view text) {
  bool is_in_name = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const unsigned char c = text[at];
    if (std::isdigit(c) == 0) is_in_name = std::isalpha(c) != 0 || c == '_';
    if (std::isdigit(c) != 0 && !is_in_name) return true;
    if (const auto wide = text.substr(at, 3); wide >= "\uff10" && wide <= "\uff19") return true;
  }
  return false;
}

/// Mistyped and missing numbers count, so that a bad first line is not skipped as a header.
bool resembles_numbers(const std::vector<std::string_view>& fields) {
  if (std::ranges::any_of(fields, has_figure)) return true;
  constexpr std::array<std::string_view, 7> missing = {"NaN",  "nan",  "NA", "None",
                                                       "null", "NULL", "inf"};
  // "a b c" is a header, and neither "ff ab cd" nor "deadbeef x y" is.
  const std::size_t longest_hex_name = std::ranges::all_of(fields, is_hexadecimal) ? 1 : 4;
  return std::ranges::any_of(fields, [&](std::string_view field) {
    return field.starts_with('#') || std::ranges::count(missing, field) > 0 ||
           (field.size() > longest_hex_name && is_hexadecimal(field));
  });
}

}  // namespace

std::optional<PowmodItem> PowmodParser::parse(std::string_view line) {
  ++line_number_;
  line = plain_text(line);
  auto fields = split_fields(line);
  if (fields.empty()) {
    // NumPy writes its header as a comment.
    if (line.starts_with('#') && !has_figure(line))
      columns_ = PowmodColumns::named_in_comment(line.substr(1)).value_or(columns_);
    return std::nullopt;
  }
  if (!resembles_numbers(fields) && takes_as_header(line)) return std::nullopt;
  found_table_ = true;

  const auto read = [picked = columns_.pick(line, std::move(fields))](Role role) {
    return number_in(picked[role], role);
  };
  const BigNumber base = read(base_role);
  const BigNumber exponent = read(exponent_role);
  const BigNumber modulus = read(modulus_role);
  if (modulus.bits() == 0) throw BadLine("the modulus is zero");
  if (BN_is_negative(base.get()) != 0)
    must(BN_nnmod(base.get(), base.get(), modulus.get(), temporaries()) == 1);
  return PowmodItem{base.limbs(), exponent.limbs(), modulus.limbs()};
}

bool PowmodParser::takes_as_header(std::string_view words) {
  if (const auto named = PowmodColumns::named_in(words)) {
    columns_ = *named;
    found_table_ = true;
    return true;
  }
  if (words.starts_with("sep=")) return true;  // a hint for Excel
  if (found_table_) return false;
  if (PowmodColumns::hints_at_another_order(words)) {
    throw BadLine(
        "to put the columns in another order, name them base, exponent and modulus; "
        "or start the line with # if it is a comment");
  }
  if (skipped_words_) throw BadLine("it is a second line of words: start comments with #");
  skipped_words_ = line_number_;
  return true;
}

}  // namespace cliffless::numbers
