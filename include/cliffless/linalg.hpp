// Batched factorisations and solves. linalg.h describes each operation and option.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "cliffless/context.hpp"
#include "cliffless/linalg.h"
#include "cliffless/plan.hpp"
#include "cliffless/scalar.hpp"
#include "cliffless/view.hpp"

namespace cliffless::linalg {

inline constexpr std::int64_t max_side = CLIFFLESS_LINALG_MAX_SIDE;

enum class System {
  plain = CLIFFLESS_SYSTEM_PLAIN,
  transposed = CLIFFLESS_SYSTEM_TRANSPOSED,
  adjoint = CLIFFLESS_SYSTEM_ADJOINT,
};

struct Options {
  std::optional<View<std::int32_t>> info = {};
  bool upper = false;
  bool unit_diagonal = false;
  bool right_side = false;
  System system = System::plain;
  bool like_lapack = false;
  Scalar alpha = 1;
};

using Input = View<const void>;
using Output = View<void>;

enum class Operation {
  cholesky = CLIFFLESS_CHOLESKY,
  cholesky_solve = CLIFFLESS_CHOLESKY_SOLVE,
  lu_factor = CLIFFLESS_LU_FACTOR,
  lu_solve = CLIFFLESS_LU_SOLVE,
  lu_inv = CLIFFLESS_LU_INV,
  solve_triangular = CLIFFLESS_SOLVE_TRIANGULAR,
  solve = CLIFFLESS_SOLVE,
  inv = CLIFFLESS_INV,
  det = CLIFFLESS_DET,
  slogdet = CLIFFLESS_SLOGDET,
  eigh = CLIFFLESS_EIGH,
};

inline constexpr std::array operation_names = {
    "cholesky", "cholesky_solve",   "lu_factor", "lu_solve",
    "lu_inv",   "solve_triangular", "solve",     "inv",
    "det",      "slogdet",          "eigh"};

constexpr const char* name_of(Operation operation) {
  return operation_names.at(static_cast<std::size_t>(operation));
}

/// Any of the functions below as data.
struct Call {
  Operation operation;
  Input a;  ///< or its factors
  std::optional<Input> b = {};
  std::optional<View<const std::int32_t>> pivots = {};  ///< which lu_factor writes
  std::optional<Output> result = {};                    ///< the output of a's type
  std::optional<Output> reals = {};                     ///< slogdet's logarithm, or eigh's values
};

namespace detail {

template <class Element>
const cliffless_view* raw(const std::optional<View<Element>>& view) {
  return view ? &view->raw() : nullptr;
}

inline cliffless_linalg_call raw(const Call& call) {
  return {static_cast<std::int64_t>(call.operation),
          &call.a.raw(),
          raw(call.b),
          raw(call.pivots),
          raw(call.result),
          raw(call.reals)};
}

inline cliffless_linalg_options raw(const Options& options) {
  auto result = cliffless_linalg_defaults();
  result.info = raw(options.info);
  result.upper = options.upper ? 1 : 0;
  result.unit_diagonal = options.unit_diagonal ? 1 : 0;
  result.right_side = options.right_side ? 1 : 0;
  result.system = static_cast<std::int64_t>(options.system);
  result.like_lapack = options.like_lapack ? 1 : 0;
  result.alpha = options.alpha.raw();
  return result;
}

}  // namespace detail

inline void run(const Context& context, const Call& call, const Options& options = {}) {
  const auto raw_call = detail::raw(call);
  const auto raw_options = detail::raw(options);
  cliffless::detail::throw_if_failed(cliffless_linalg(context.raw(), &raw_call, &raw_options));
}

/// What would serve the call. Runs nothing and reads no matrix.
inline Plan plan(const Context& context, const Call& call, const Options& options = {}) {
  const auto raw_call = detail::raw(call);
  const auto raw_options = detail::raw(options);
  return cliffless::detail::plan_by(cliffless_plan_linalg, context.raw(), &raw_call, &raw_options);
}

inline void cholesky(const Context& context, const Input& a, const Output& factor,
                     const Options& options = {}) {
  run(context, {.operation = Operation::cholesky, .a = a, .result = factor}, options);
}

inline void cholesky_solve(const Context& context, const Input& factor, const Input& b,
                           const Output& x, const Options& options = {}) {
  run(context, {.operation = Operation::cholesky_solve, .a = factor, .b = b, .result = x}, options);
}

inline void lu_factor(const Context& context, const Input& a, const Output& lu,
                      const View<std::int32_t>& pivots, const Options& options = {}) {
  run(context, {.operation = Operation::lu_factor, .a = a, .pivots = pivots, .result = lu},
      options);
}

inline void lu_solve(const Context& context, const Input& lu,
                     const View<const std::int32_t>& pivots, const Input& b, const Output& x,
                     const Options& options = {}) {
  run(context, {Operation::lu_solve, lu, b, pivots, x}, options);
}

inline void lu_inv(const Context& context, const Input& lu, const View<const std::int32_t>& pivots,
                   const Output& inverse, const Options& options = {}) {
  run(context, {.operation = Operation::lu_inv, .a = lu, .pivots = pivots, .result = inverse},
      options);
}

inline void solve_triangular(const Context& context, const Input& a, const Input& b,
                             const Output& x, const Options& options = {}) {
  run(context, {.operation = Operation::solve_triangular, .a = a, .b = b, .result = x}, options);
}

inline void solve(const Context& context, const Input& a, const Input& b, const Output& x,
                  const Options& options = {}) {
  run(context, {.operation = Operation::solve, .a = a, .b = b, .result = x}, options);
}

inline void inv(const Context& context, const Input& a, const Output& inverse,
                const Options& options = {}) {
  run(context, {.operation = Operation::inv, .a = a, .result = inverse}, options);
}

inline void det(const Context& context, const Input& a, const Output& determinant) {
  run(context, {.operation = Operation::det, .a = a, .result = determinant});
}

inline void slogdet(const Context& context, const Input& a, const Output& sign,
                    const Output& logarithm) {
  run(context, {.operation = Operation::slogdet, .a = a, .result = sign, .reals = logarithm});
}

inline void eigh(const Context& context, const Input& a, const Output& values,
                 const std::optional<Output>& vectors = {}, const Options& options = {}) {
  run(context, {.operation = Operation::eigh, .a = a, .result = vectors, .reals = values}, options);
}

}  // namespace cliffless::linalg
