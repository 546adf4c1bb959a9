#pragma once

#include <vector>

#include "core/cuda/device.hpp"
#include "permute/box.hpp"
#include "permute/plan.hpp"

namespace cliffless::cuda {

void launch_tiled_transpose(const TransposeProblem& problem, const plan::TransposePlan& plan,
                            const Device& device, cudaStream_t stream);
void launch_element_transpose(const TransposeProblem& problem, cudaStream_t stream);
void launch_boxes(const PermuteProblem& problem, const plan::BoxPlan& plan, const Device& device,
                  cudaStream_t stream);

std::vector<const void*> all_box_kernels();
std::vector<const void*> all_tiled_transposes();
std::vector<const void*> all_element_transposes();

}  // namespace cliffless::cuda
