// The text that `cliffless powmod` reads. docs/command.md describes it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "numbers/powmod_columns.hpp"
#include "numbers/powmod_item.hpp"

namespace cliffless::numbers {

/// Takes a file's lines in order.
class PowmodParser {
 public:
  /// Empty for a blank line, a comment or a header. Throws BadLine.
  std::optional<PowmodItem> parse(std::string_view line);

  /// The number of a line of unknown words that was taken for a header, if nothing followed it.
  [[nodiscard]] std::optional<std::int64_t> lone_words() const {
    return found_table_ ? std::nullopt : skipped_words_;
  }

 private:
  bool takes_as_header(std::string_view words);

  PowmodColumns columns_;
  std::int64_t line_number_ = 0;
  std::optional<std::int64_t> skipped_words_;
  bool found_table_ = false;  ///< numbers, or the names of their columns
};

}  // namespace cliffless::numbers
