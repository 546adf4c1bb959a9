// Plans small products: which kernel multiplies, and what must be converted or transposed for it.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "cliffless/types.hpp"
#include "cpu/kernels/kernels.hpp"

namespace cliffless::cpu {

/// The most elements that a, b and c of one small product have together.
inline constexpr std::int64_t max_small_elements = std::int64_t{3} * 128 * 128;

constexpr bool is_small(std::int64_t m, std::int64_t n, std::int64_t k) {
  return m * k + k * n + m * n <= max_small_elements;
}

/// Where one operand of a step lies.
struct Place {
  enum Home : std::uint8_t { a, b, c, scratch };

  Home home = scratch;
  std::int64_t offset = 0;  ///< in bytes, within the scratch memory

  bool operator==(const Place&) const = default;
};

/// One call of a kernel, complete but for the count and the addresses.
struct Step {
  Kernel kernel;
  Job job;
  Place a, b, c;
  bool once;          ///< it prepares a broadcast operand, so one matrix serves all products
  bool ticks = true;  ///< false if its ticks would come much faster than the other steps'
};

/// The steps that compute a group of products. Each runs over the whole group, which spreads the
/// cost of choosing code over many products, and the group's data stays in cache between them.
class Recipe {
 public:
  /// `job` gives the shape, the layouts and the scalars, and as its count the largest group. a and
  /// b have `type`; c has `c_type`, which is that or its accumulator. With k = 0, c is only scaled.
  /// `products` is how many it will serve, which limits the time spent on choosing it.
  Recipe(const Kernels& kernels, Type type, Type c_type, const Job& job, std::int64_t products);

  /// `operands` are the `data` of a, b and c for this group. Each thread needs its own copy.
  void run(const std::array<const void*, 3>& operands, std::int64_t count, char* scratch,
           Traffic* traffic);

  [[nodiscard]] std::int64_t scratch_bytes() const { return scratch_bytes_; }
  [[nodiscard]] double cycles_per_product() const { return cycles_; }  ///< an estimate
  [[nodiscard]] std::string_view method() const { return method_; }
  [[nodiscard]] int copies() const;

 private:
  class Writer;

  // Two to widen a and b, two for the body, four for an edge, and two to deliver c.
  std::array<Step, 10> steps_;
  int step_count_ = 0;
  std::int64_t scratch_bytes_ = 0;
  double cycles_ = 0;
  std::string_view method_;
};

}  // namespace cliffless::cpu
