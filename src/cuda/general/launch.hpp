#pragma once

#include <vector>

#include "cuda/runtime/device.hpp"
#include "plan/problem.hpp"

namespace cliffless::cuda {

void launch_general(const GemmProblem& problem, const Device& device, cudaStream_t stream);

std::vector<const void*> all_general_kernels();

}  // namespace cliffless::cuda
