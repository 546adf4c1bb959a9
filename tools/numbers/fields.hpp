#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cliffless::numbers {

/// The line's fields, without their quotes, up to a comment. Spaces, tabs, commas and semicolons
/// separate them. The first and the last are never empty.
std::vector<std::string_view> split_fields(std::string_view line);

/// What lies between the delimiters, without quotes. Empty cells keep their place.
std::vector<std::string_view> split_cells(std::string_view line, char delimiter);

/// In quotes, short, and safe to send to a terminal.
std::string shown(std::string_view text);

}  // namespace cliffless::numbers
