#pragma once

#include <vector>

#include "cuda/runtime/device.hpp"
#include "plan/direct.hpp"

namespace cliffless::cuda {

void launch_direct(const GemmProblem& problem, const plan::DirectPlan& plan, const Device& device,
                   cudaStream_t stream);

std::vector<const void*> all_direct_kernels();

}  // namespace cliffless::cuda
