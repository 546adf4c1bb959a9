#pragma once

#include <vector>

#include "core/device.hpp"
#include "gemm/skinny/plan.hpp"

namespace cliffless::cuda {

/// `scratch` has the plan's scratch_bytes.
void launch_skinny(const GemmProblem& problem, const plan::SkinnyPlan& plan, void* scratch,
                   const Device& device, cudaStream_t stream);

std::vector<const void*> all_skinny_kernels();

}  // namespace cliffless::cuda
