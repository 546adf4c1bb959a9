// What a result's parameters say, whichever operation it is of.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "report/result.hpp"

namespace cliffless::report {

inline constexpr auto size_flags =
    std::to_array<std::string_view>({"m", "n", "k", "rows", "cols", "side"});

/// The other flags that tell one case from another, each with the value that goes without saying.
inline constexpr auto option_flags = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"bits", ""},          {"exponent-bits", ""},
    {"terms", ""},         {"shape", ""},
    {"axes", ""},          {"type", ""},
    {"batch", ""},         {"ops", ""},
    {"rhs", "0"},          {"values-only", "false"},
    {"beta", "0"},         {"pad", "0"},
    {"offset", "0"},       {"precision", "plain"},
    {"bias", "false"},     {"activation", "none"},
    {"result", ""},  // the inputs' type
    {"shared", "none"},    {"pointers", "false"},
    {"in-place", "false"}, {"secret", "false"},
    {"even", "false"},     {"hot", "false"},
    {"wait", "false"},
});

/// Empty, or 0, if it has no such parameter.
std::string text_of(const Result& result, std::string_view flag);
std::int64_t integer_of(const Result& result, std::string_view flag);

/// Those of its matrices, or the bits of its modulus.
std::vector<std::int64_t> sides_of(const Result& result);

/// What follows `cliffless bench` to run this case again. Equal cases have equal arguments.
std::string arguments_of(const Result& result);

inline bool is_modular(const Result& result) { return integer_of(result, "bits") > 0; }

}  // namespace cliffless::report
