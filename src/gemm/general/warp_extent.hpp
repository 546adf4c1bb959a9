// Warps share a block tile of any size evenly, so a warp's part is known only at run time.
#pragma once

#include <type_traits>

#include "support/divisor.hpp"

namespace cliffless {

/// Some rows, or some columns.
struct WarpExtent {
  int first;
  int mmas;
};

/// Divides a side of the block tile among the warps, in whole MMAs.
template <int mma_side>
CLIFFLESS_HOST_DEVICE WarpExtent extent_for(int warp, Divisor warps, int length) {
  const int mmas = static_cast<int>(ceil_div(static_cast<unsigned>(length), mma_side));
  const int before = warps.divide(warp * mmas).quotient;
  return {before * mma_side, warps.divide((warp + 1) * mmas).quotient - before};
}

/// Calls `body` with `count` as a constant, unless it is 0.
template <int most, class Body>
CLIFFLESS_HOST_DEVICE inline void with_constant(int count, const Body& body) {
  if constexpr (most > 0) {
    if (count == most) return body(std::integral_constant<int, most>{});
    with_constant<most - 1>(count, body);
  }
}

}  // namespace cliffless
