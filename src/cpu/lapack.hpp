// Factorisations of one dense, column-major matrix by OpenBLAS's LAPACK, on the calling thread.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "linalg/problem.hpp"
#include "linalg/scalars.hpp"

namespace cliffless::cpu {

/// One thread's routines and memory for matrices of one side. Needs an openblas::Session. Those
/// that return something return LAPACK's info.
template <class T>
class Lapack {
 public:
  using Element = T;
  using Real = linalg::RealOf<T>;

  static constexpr std::int64_t most_columns = 128;

  explicit Lapack(const linalg::Problem& problem);

  [[nodiscard]] std::int64_t side() const { return side_; }

  int cholesky();
  int lu(const std::function<void()>& load_again);
  void substitute(linalg::Triangle triangle, std::int64_t columns);
  int eigh(bool keeps_vectors);

  std::vector<T> a, b;
  std::vector<std::int32_t> pivots;
  std::vector<Real> values;

 private:
  /// OpenBLAS multiplies by the plain reciprocals of the diagonal, which our own loops scale.
  [[nodiscard]] bool has_reciprocal_out_of_range() const;
  void substitute_by_loops(linalg::Triangle triangle, std::int64_t columns);

  std::int32_t side_;
  std::vector<T> work_;
  std::vector<Real> real_work_;
  std::vector<std::int32_t> integer_work_;
};

}  // namespace cliffless::cpu
