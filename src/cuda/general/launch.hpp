#pragma once

#include <vector>

#include "cuda/runtime/device.hpp"
#include "plan/general.hpp"

namespace cliffless::cuda {

/// `scratch` has the plan's scratch_bytes.
void launch_general(const GemmProblem& problem, const plan::GeneralPlan& plan, void* scratch,
                    const Device& device, cudaStream_t stream);

std::vector<const void*> all_general_kernels();

}  // namespace cliffless::cuda
