#pragma once

#include <vector>

#include "cuda/runtime/device.hpp"
#include "plan/staged.hpp"

namespace cliffless::cuda {

void launch_staged(const GemmProblem& problem, const plan::StagedPlan& plan, const Device& device,
                   cudaStream_t stream);

std::vector<const void*> all_staged_kernels();

}  // namespace cliffless::cuda
