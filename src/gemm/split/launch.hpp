#pragma once

#include <vector>

#include "core/device.hpp"
#include "gemm/split/arguments.hpp"

namespace cliffless::cuda {

/// With no scratch memory, all of c takes the full-range path.
void launch_split(const GemmProblem& problem, const plan::SplitPlan& plan, void* scratch,
                  const Device& device, cudaStream_t stream);

/// Whether the current device runs code with the split kernel in it.
bool has_split_kernel();

std::vector<const void*> all_split_kernels();

// The parts of a turn, in order.
void launch_splitting(const SplitArguments& args, const Device& device, cudaStream_t stream);
void launch_judging(const SplitArguments& args, const Device& device, cudaStream_t stream);
void launch_split_product(const SplitArguments& args, const Device& device, cudaStream_t stream);
void launch_full_range(const SplitArguments& args, const Device& device, cudaStream_t stream);

std::vector<const void*> splitting_kernels();
const void* judging_kernel();
const void* split_product_kernel();
const void* full_range_kernel();

}  // namespace cliffless::cuda
