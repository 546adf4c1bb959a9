// A transposition in the one form that planners and back ends see.
#pragma once

#include <cstdint>
#include <string>

#include "gemm/problem.hpp"

namespace cliffless {

/// out = alpha·in + beta·addend, in f32 or f64.
struct Blend {
  Coefficient alpha = {1}, beta = {0};
  Operand addend = {};  ///< has no data if beta is 0 on the host

  [[nodiscard]] bool is_plain() const { return alpha.is(1) && beta.is(0); }
};

/// A blend's scalars, once they have been read.
template <class Real>
struct Weights {
  Real alpha, beta;

  CLIFFLESS_HOST_DEVICE explicit Weights(const Blend& blend)
      : alpha(blend.alpha.read<Real>()), beta(blend.beta.read<Real>()) {}

  [[nodiscard]] CLIFFLESS_HOST_DEVICE bool are_plain() const { return alpha == 1 && beta == 0; }

  /// Reads neither element whose weight is 0.
  [[nodiscard]] CLIFFLESS_HOST_DEVICE Real blend(const Real* in, const Real* addend) const {
    Real scaled = 0;
    if (alpha != 0) scaled = alpha == 1 ? *in : alpha * *in;
    return beta == 0 ? scaled : scaled + beta * *addend;
  }
};

/// out(i, j) = in(i, j): the transposition is in the strides. i runs along the output's denser
/// direction, so the output has `lines` lines of `length` elements. No size is 0.
struct TransposeProblem {
  int element_bytes = 0;
  std::int64_t length = 0;
  std::int64_t lines = 0;
  Batch batch = {};
  Operand in = {}, out = {};
  bool in_place = false;  ///< in(i, j) is out(j, i)
  Blend blend = {};

  template <class Real>
  CLIFFLESS_HOST_DEVICE Real* element(const Operand& operand, std::int64_t matrix, std::int64_t i,
                                      std::int64_t j) const {
    return reinterpret_cast<Real*>(matrix_address(operand, batch, matrix, sizeof(Real))) +
           i * operand.row_stride + j * operand.col_stride;
  }
};

inline std::string describe(const TransposeProblem& problem) {
  return std::to_string(problem.length) + "x" + std::to_string(problem.lines) + " of " +
         std::to_string(problem.element_bytes) +
         " bytes batch=" + std::to_string(problem.batch.total) +
         (problem.in_place ? " in place" : "");
}

}  // namespace cliffless
