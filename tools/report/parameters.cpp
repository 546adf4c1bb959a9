#include "report/parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace cliffless::report {

std::string text_of(const Result& result, std::string_view flag) {
  const auto found = std::ranges::find(result.parameters, flag, &Parameter::flag);
  if (found == result.parameters.end()) return "";
  return std::visit([](const auto& value) { return fmt::format("{}", value); }, found->value);
}

std::int64_t integer_of(const Result& result, std::string_view flag) {
  const auto found = std::ranges::find(result.parameters, flag, &Parameter::flag);
  const auto* value =
      found != result.parameters.end() ? std::get_if<std::int64_t>(&found->value) : nullptr;
  return value != nullptr ? *value : 0;
}

std::vector<std::int64_t> sides_of(const Result& result) {
  if (const std::int64_t bits = integer_of(result, "bits"); bits > 0) return {bits};
  std::vector<std::int64_t> sides;
  std::istringstream shape(text_of(result, "shape"));
  for (std::int64_t extent = 0; shape >> extent && extent > 0; shape.ignore())
    sides.push_back(extent);
  for (const std::string_view flag : size_flags) {
    if (const std::int64_t side = integer_of(result, flag); side > 0) sides.push_back(side);
  }
  return sides;
}

std::string arguments_of(const Result& result) {
  std::string text = result.op;
  if (const auto sides = sides_of(result);
      !sides.empty() && !is_modular(result) && result.op != "permute")
    text += fmt::format(" {}", fmt::join(sides, "x"));
  for (const auto& [flag, usual] : option_flags) {
    const std::string value = text_of(result, flag);
    if (value.empty() || value == (flag == "result" ? text_of(result, "type") : usual)) continue;
    text += fmt::format(" --{}", flag);
    if (value != "true") text += ' ' + value;
  }
  return text;
}

}  // namespace cliffless::report
