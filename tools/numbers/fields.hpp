#pragma once

#include <string_view>
#include <vector>

namespace cliffless::numbers {

/// The line's fields that are not empty, without their quotes, up to a comment. Spaces, tabs,
/// commas and semicolons separate them.
std::vector<std::string_view> split_fields(std::string_view line);

/// What lies between the delimiters, without quotes. Empty cells keep their place.
std::vector<std::string_view> split_cells(std::string_view line, char delimiter);

}  // namespace cliffless::numbers
