// The cells of one line of a table.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cliffless::table {

using Cells = std::vector<std::string_view>;

/// The delimiter that stands for any run of spaces and tabs.
inline constexpr char blanks = ' ';

/// The cells between the delimiters, without their quotes. Empty ones keep their place.
Cells split(std::string_view line, char delimiter);

/// The same at a delimiter that makes at least `fewest` cells, which is left in `delimiter`. What
/// that held before, unless it was 0, is preferred.
Cells split_as_fits(std::string_view line, char& delimiter, std::size_t fewest = 2);

std::string_view without_comment(std::string_view line);
bool ends_within_quotes(std::string_view line);

/// How many cells are not empty.
std::size_t filled(const Cells& cells);

/// Mistyped numbers count too.
bool starts_as_number(std::string_view cell);

/// In quotes, short, and safe to send to a terminal.
std::string shown(std::string_view text);

}  // namespace cliffless::table
