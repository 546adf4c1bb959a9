#pragma once

#include "core/device.hpp"
#include "linalg/problem.hpp"

namespace cliffless::cuda {

/// Writes a dense problem's a and pivots so that no matrix fails, which would take another path.
void launch_write_solvable(const linalg::Problem& x, cudaStream_t stream);

}  // namespace cliffless::cuda
