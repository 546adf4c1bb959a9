#pragma once

#include <vector>

#include "cuda/runtime/device.hpp"
#include "plan/skinny.hpp"

namespace cliffless::cuda {

/// `scratch` has the plan's scratch_bytes.
void launch_skinny(const GemmProblem& problem, const plan::SkinnyPlan& plan, void* scratch,
                   const Device& device, cudaStream_t stream);

std::vector<const void*> all_skinny_kernels();

}  // namespace cliffless::cuda
