#pragma once

#include <concepts>

#include "cliffless/cliffless.h"
#include "cliffless/context.hpp"
#include "cliffless/plan.hpp"
#include "cliffless/view.hpp"

namespace cliffless {

/// A number given now, or by on_device() when the operation runs.
class Scalar {
 public:
  constexpr Scalar(double value) : raw_{value, 0, nullptr, 0} {}
  constexpr explicit Scalar(const cliffless_scalar& raw) : raw_(raw) {}

  [[nodiscard]] constexpr const cliffless_scalar& raw() const { return raw_; }

 private:
  cliffless_scalar raw_;
};

/// A scalar in the context's memory: a double for f64 operands, a float for the others.
template <std::floating_point T>
Scalar on_device(const T* pointer) {
  if (pointer == nullptr) throw Error(Status::invalid_argument, "on_device: pointer is null");
  return Scalar(cliffless_scalar{0, 0, pointer, static_cast<int>(type_of<T>)});
}

struct GemmOptions {
  Scalar alpha = 1;
  Scalar beta = 0;
};

namespace detail {

inline cliffless_gemm_options raw(const GemmOptions& options) {
  auto result = cliffless_gemm_defaults();
  result.alpha = options.alpha.raw();
  result.beta = options.beta.raw();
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
  cliffless_plan plan{sizeof plan, {}, {}};
  detail::throw_if_failed(
      cliffless_plan_gemm(context.raw(), &a.raw(), &b.raw(), &c.raw(), &raw, &plan));
  return {plan.kernel, plan.reason};
}

}  // namespace cliffless
