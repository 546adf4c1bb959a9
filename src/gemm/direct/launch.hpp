#pragma once

#include <vector>

#include "core/device.hpp"
#include "gemm/direct/plan.hpp"

namespace cliffless::cuda {

void launch_direct(const GemmProblem& problem, const plan::DirectPlan& plan, void* scratch,
                   const Device& device, cudaStream_t stream);

std::vector<const void*> all_direct_kernels();

}  // namespace cliffless::cuda
