#pragma once

#include <vector>

#include "core/device.hpp"
#include "gemm/gemv/plan.hpp"

namespace cliffless::cuda {

/// `scratch` has the plan's scratch_bytes.
void launch_gemv(const GemmProblem& problem, const plan::GemvPlan& plan, void* scratch,
                 const Device& device, cudaStream_t stream);

std::vector<const void*> all_gemv_kernels();

}  // namespace cliffless::cuda
