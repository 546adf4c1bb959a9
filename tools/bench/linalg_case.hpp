// The rows of `cliffless bench linalg`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cliffless/linalg.hpp"

namespace cliffless::bench {

/// All matrices are column-major, and triangles are lower ones.
struct LinalgCase {
  linalg::Operation operation = linalg::Operation::solve;
  Type type = Type::f32;
  std::int64_t side = 1;
  std::int64_t rhs = 0;  ///< right-hand sides, if the operation takes any
  std::int64_t batch = 1;
  std::int64_t pad = 0;
  std::int64_t offset = 0;
  bool values_only = false;
  bool pointers = false;
  bool hot = false;
  bool wait = false;

  [[nodiscard]] bool is(std::initializer_list<linalg::Operation> some) const;
  [[nodiscard]] bool takes_b() const;
  [[nodiscard]] bool takes_factors() const;
  [[nodiscard]] bool is_determinant() const;
  [[nodiscard]] std::int64_t result_columns() const { return takes_b() ? rhs : side; }

  /// Whole matrices in and out, with pivots, statuses and pointers.
  [[nodiscard]] double bytes_moved() const;
  [[nodiscard]] double operations() const;
  [[nodiscard]] std::string label() const;
};

/// An empty list leaves that parameter to its default, or to chance.
struct LinalgRequest {
  static constexpr std::int64_t as_many_as_rows = 0;

  LinalgCase common = {};
  std::vector<linalg::Operation> operations = {};
  std::vector<Type> types = {};
  std::vector<std::int64_t> sides = {}, rhs = {}, batches = {}, pads = {}, offsets = {};
  double bytes = 128e6;  ///< of the square matrices, unless a batch is given
};

std::vector<LinalgCase> every_combination(const LinalgRequest& request);

/// Sides are log-uniform from 2 to 64, and for eigh to 32.
std::vector<LinalgCase> random_cases(const LinalgRequest& request, std::size_t count,
                                     std::uint64_t seed);

}  // namespace cliffless::bench
