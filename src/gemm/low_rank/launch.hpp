#pragma once

#include <vector>

#include "core/device.hpp"
#include "gemm/low_rank/plan.hpp"

namespace cliffless::cuda {

void launch_low_rank(const GemmProblem& problem, const plan::LowRankPlan& plan,
                     const Device& device, cudaStream_t stream);

std::vector<const void*> all_low_rank_kernels();

}  // namespace cliffless::cuda
