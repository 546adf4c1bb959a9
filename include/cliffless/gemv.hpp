#pragma once

#include "cliffless/gemm.hpp"

namespace cliffless {

/// y = alpha·a·x + beta·y for every vector of y. x and y have one column; see column(). Batches are
/// broadcast as in gemm.
inline void gemv(const Context& context, const View<const void>& a, const View<const void>& x,
                 const View<void>& y, const GemmOptions& options = {}) {
  const auto raw = detail::raw(options);
  detail::throw_if_failed(cliffless_gemv(context.raw(), &a.raw(), &x.raw(), &y.raw(), &raw));
}

}  // namespace cliffless
