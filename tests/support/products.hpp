// A prodmod, described apart from any memory.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "support/numbers.hpp"

namespace cliffless::test {

/// Term i has value i and exponent i, and segment i modulus i, counting around where they are
/// fewer.
struct ProductCase {
  std::vector<Number> values = {};
  std::optional<std::vector<Number>> exponents = {};
  std::vector<Number> moduli = {};
  std::vector<std::int64_t> offsets = {};
  bool passes_offsets = true;  ///< or else the segments are equally long

  [[nodiscard]] std::int64_t segments() const { return std::ssize(offsets) - 1; }
  [[nodiscard]] bool is_signed() const;

  /// By GMP. Nothing if an inverse is missing.
  [[nodiscard]] std::optional<Number> expected(std::int64_t segment) const;
};

/// With an `exponent_bits` of 0 it has no exponents.
ProductCase awkward_product(Random& random, std::int64_t modulus_bits, std::int64_t exponent_bits,
                            const std::vector<std::int64_t>& lengths);

/// Of equal length, one after another. If `is_signed`, in two's complement.
struct LimbRows {
  std::int64_t count;
  int limbs = 1;
  std::vector<std::uint32_t> data;

  explicit LimbRows(const std::vector<Number>& numbers, bool is_signed = false);
};

}  // namespace cliffless::test
