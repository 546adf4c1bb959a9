#include "numbers/powmod_parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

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

/// Short, and safe to send to a terminal.
std::string shown(std::string_view field) {
  constexpr std::size_t longest = 40;
  std::string text;
  for (const unsigned char c : field.substr(0, longest))
    text += std::isprint(c) != 0 ? std::string(1, c) : fmt::format("\\x{:02x}", c);
  return "'" + text + (field.size() > longest ? "...'" : "'");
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

/// Mistyped numbers count, so that a bad first line is not skipped as a header.
bool resembles_number(std::string_view field) {
  constexpr std::size_t longest_hex_word = 4;  // "a b c" is a header, and "deadbeef" is not
  return is_decimal(without_sign(field).substr(0, 1)) ||
         (field.size() > longest_hex_word && is_hexadecimal(field));
}

}  // namespace

std::optional<PowmodItem> PowmodParser::parse(std::string_view line) {
  ++line_number_;
  line = plain_text(line);
  const auto fields = split_fields(line);
  if (fields.empty()) return std::nullopt;
  if (std::ranges::none_of(fields, resembles_number) && takes_as_header(line)) return std::nullopt;
  found_table_ = true;

  const auto read = [picked = columns_.pick(line)](Role role) {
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
  if (found_table_ || skipped_words_) return false;
  skipped_words_ = line_number_;
  return true;
}

}  // namespace cliffless::numbers
