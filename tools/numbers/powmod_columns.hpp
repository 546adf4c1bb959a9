#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

namespace cliffless::numbers {

enum Role : std::size_t { base_role, exponent_role, modulus_role };

/// Where a line has its base, its exponent and its modulus. By default it has just those, in order.
class PowmodColumns {
 public:
  /// Empty unless the header is a list of names with all three among them.
  static std::optional<PowmodColumns> named_in(std::string_view header);

  /// The same, but only for names of one word: a comment is more likely to be prose.
  static std::optional<PowmodColumns> named_in_comment(std::string_view comment);

  /// Whether words that are no such header still speak of the columns in an unusual order.
  static bool hints_at_another_order(std::string_view words);

  /// The line's field for each Role, given its split_fields(). Throws BadLine if it has too few or
  /// too many.
  [[nodiscard]] std::array<std::string_view, 3> pick(std::string_view line,
                                                     std::vector<std::string_view> fields) const;

 private:
  std::array<std::size_t, 3> places_ = {0, 1, 2};
  std::size_t count_ = 3;
  /// Set where there are other columns too, which may be empty or hold any text.
  std::optional<char> delimiter_;
};

}  // namespace cliffless::numbers
