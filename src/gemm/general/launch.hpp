#pragma once

#include <vector>

#include "core/device.hpp"
#include "gemm/general/plan.hpp"

namespace cliffless::cuda {

/// `scratch` has the plan's scratch_bytes.
void launch_general(const GemmProblem& problem, const plan::GeneralPlan& plan, void* scratch,
                    const Device& device, cudaStream_t stream);

std::vector<const void*> all_general_kernels();

}  // namespace cliffless::cuda
