// The few different matrices that a case repeats through its batch, and the check of their results.
#pragma once

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

#include "bench/linalg_case.hpp"
#include "bench/reference.hpp"

namespace cliffless::bench {

/// Column-major matrices that follow each other, in host memory.
struct HostMatrices {
  HostMatrices(Type of, std::int64_t row_count, std::int64_t col_count, std::int64_t count,
               std::int64_t pad = 0)
      : type(of), rows(row_count), cols(col_count), ld(rows + pad), bytes(count * step_bytes()) {}

  [[nodiscard]] std::int64_t step_bytes() const { return ld * cols * size_of(type); }
  [[nodiscard]] std::int64_t count() const {
    return step_bytes() > 0 ? std::ssize(bytes) / step_bytes() : 0;
  }
  [[nodiscard]] std::complex<double> get(std::int64_t matrix, std::int64_t i, std::int64_t j) const;
  void set(std::int64_t matrix, std::int64_t i, std::int64_t j, std::complex<double> value);
  [[nodiscard]] View<void> view();

  Type type;
  std::int64_t rows, cols, ld;
  std::vector<char> bytes;
};

class LinalgSamples {
 public:
  explicit LinalgSamples(const LinalgCase& x);

  /// By the backward error along one random direction. The outputs have a matrix for each sample,
  /// or fewer, and the first is that of the first sample. A Cholesky factor's upper triangle is not
  /// looked at.
  [[nodiscard]] Verdict check(linalg::Operation operation, const HostMatrices& result,
                              const HostMatrices& made_pivots, const HostMatrices& reals) const;

  std::int64_t count;
  HostMatrices a, b, pivots;  ///< the inputs: where the operation takes factors, a holds those

 private:
  const LinalgCase& x_;
  HostMatrices original_;
};

}  // namespace cliffless::bench
