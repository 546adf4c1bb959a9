#pragma once

#include "bench/peer.hpp"

namespace cliffless::bench {

/// A loop over the batch, as NumPy makes it, but on several threads.
void solve_by_lapack(const LinalgOperands& operands, int threads);

}  // namespace cliffless::bench
