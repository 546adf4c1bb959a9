#pragma once

#include <span>
#include <vector>

#include "core/device.hpp"
#include "gemm/packed/plan.hpp"

namespace cliffless::cuda {

/// Up to three, in one kernel.
void launch_copies(std::span<const plan::LineCopy> copies, const Device& device,
                   cudaStream_t stream);

std::vector<const void*> all_packing_kernels();

}  // namespace cliffless::cuda
