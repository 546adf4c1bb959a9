// A small c cannot fill a card, so k is cut into slices. Each slice leaves its sums in scratch
// memory, as a dense, column-major batch of c's shape, and a second kernel adds them in a fixed
// order.
#pragma once

#include <vector>

#include "cuda/runtime/device.hpp"
#include "plan/problem.hpp"

namespace cliffless::cuda {

void launch_add_slices(const GemmProblem& problem, int slices, const void* partial_sums,
                       const Device& device, cudaStream_t stream);

std::vector<const void*> all_slice_kernels();

}  // namespace cliffless::cuda
