#pragma once

#include "cliffless/cliffless.h"
#include "cliffless/context.hpp"
#include "cliffless/plan.hpp"
#include "cliffless/view.hpp"

namespace cliffless {

/// out = inᵀ, bit for bit, for every matrix of out. Elements have 1, 2, 4, 8 or 16 bytes. The same
/// view of square matrices may be both arguments; any other overlap is refused.
inline void transpose(const Context& context, const View<const void>& in, const View<void>& out) {
  detail::throw_if_failed(cliffless_transpose(context.raw(), &in.raw(), &out.raw(), nullptr));
}

/// How transpose would serve these arguments. Runs nothing and reads no matrix.
inline Plan plan_transpose(const Context& context, const View<const void>& in,
                           const View<void>& out) {
  cliffless_plan plan{sizeof plan, {}, {}};
  detail::throw_if_failed(
      cliffless_plan_transpose(context.raw(), &in.raw(), &out.raw(), nullptr, &plan));
  return {plan.kernel, plan.reason};
}

}  // namespace cliffless
