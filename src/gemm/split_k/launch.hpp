// A small c cannot fill a card, so k is cut into splits. Each split leaves its sums in scratch
// memory, as a dense, column-major batch of c's shape, and a second kernel adds them in a fixed
// order.
#pragma once

#include <vector>

#include "core/device.hpp"
#include "gemm/problem.hpp"

namespace cliffless::cuda {

void launch_split_k_reduction(const GemmProblem& problem, int k_splits, const void* partial_sums,
                              const Device& device, cudaStream_t stream);

std::vector<const void*> all_split_k_kernels();

}  // namespace cliffless::cuda
