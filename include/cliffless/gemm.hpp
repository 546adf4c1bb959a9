#pragma once

#include "cliffless/cliffless.h"
#include "cliffless/context.hpp"
#include "cliffless/plan.hpp"
#include "cliffless/scalar.hpp"
#include "cliffless/view.hpp"

namespace cliffless {

enum class Precision {
  plain = CLIFFLESS_PRECISION_PLAIN,
  /// Large products of f32 may run on tensor cores, with each element split into two halves.
  split = CLIFFLESS_PRECISION_SPLIT,
};

struct GemmOptions {
  Scalar alpha = 1;
  Scalar beta = 0;
  Precision precision = Precision::plain;
};

namespace detail {

inline cliffless_gemm_options raw(const GemmOptions& options) {
  auto result = cliffless_gemm_defaults();
  result.alpha = options.alpha.raw();
  result.beta = options.beta.raw();
  result.precision = static_cast<std::int64_t>(options.precision);
  return result;
}

}  // namespace detail

/// c = alpha·a·b + beta·c for every matrix of c. A batch dimension that a or b lacks, or whose
/// count is 1, is broadcast.
inline void gemm(const Context& context, const View<const void>& a, const View<const void>& b,
                 const View<void>& c, const GemmOptions& options = {}) {
  const auto raw = detail::raw(options);
  detail::throw_if_failed(cliffless_gemm(context.raw(), &a.raw(), &b.raw(), &c.raw(), &raw));
}

/// How gemm would serve these arguments. Runs nothing and reads no matrix.
inline Plan plan_gemm(const Context& context, const View<const void>& a, const View<const void>& b,
                      const View<void>& c, const GemmOptions& options = {}) {
  const auto raw = detail::raw(options);
  return detail::plan_by(cliffless_plan_gemm, context.raw(), &a.raw(), &b.raw(), &c.raw(), &raw);
}

}  // namespace cliffless
