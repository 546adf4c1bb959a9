// The lists that flags take. A parser throws std::invalid_argument, naming the flag and the text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bench/gemm_cases.hpp"

namespace cliffless::cli {

/// A flag's name, and each text that it was given. Every text is a list with commas.
struct Given {
  std::string flag;
  std::vector<std::string> texts = {};
};

/// The text's value, if it is all one finite decimal number.
std::optional<double> number_in(std::string_view text);

/// Items are 7, 1e6, 2..9, 8..64:8 (a step) or 2..64:*2 (a factor), and none is under `least`.
std::vector<std::int64_t> parse_integers(const Given& given, std::int64_t least);

/// Items are integers or ranges, for square products, or three of them joined as in 4x2..8x16.
std::vector<bench::Shape> parse_shapes(const Given& given);

std::vector<double> parse_numbers(const Given& given, double largest);

/// Items are f32, f64, f16, bf16 or all.
std::vector<Type> parse_types(const Given& given);

/// Items are NN, NT, TN, TT or all, in either case.
std::vector<std::string> parse_ops(const Given& given);

/// Every m with every n and every k.
std::vector<bench::Shape> cross(const std::vector<std::int64_t>& ms,
                                const std::vector<std::int64_t>& ns,
                                const std::vector<std::int64_t>& ks);

}  // namespace cliffless::cli
