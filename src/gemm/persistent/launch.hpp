#pragma once

#include <vector>

#include "core/device.hpp"
#include "gemm/persistent/plan.hpp"

namespace cliffless::cuda {

void launch_persistent(const GemmProblem& given, const plan::PersistentPlan& plan,
                       const Device& device, cudaStream_t stream);

std::vector<const void*> all_persistent_kernels();

}  // namespace cliffless::cuda
