#pragma once

#include <vector>

#include "core/device.hpp"
#include "gemm/staged/plan.hpp"

namespace cliffless::cuda {

void launch_staged(const GemmProblem& problem, const plan::StagedPlan& plan, const Device& device,
                   cudaStream_t stream);

std::vector<const void*> all_staged_kernels();

}  // namespace cliffless::cuda
