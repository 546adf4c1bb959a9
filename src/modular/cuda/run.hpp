#pragma once

#include "core/cuda/device.hpp"
#include "core/cuda/scratch.hpp"
#include "modular/problem.hpp"

namespace cliffless::cuda {

/// Queues the work if all operands are in device memory. Otherwise it sends the batch through the
/// GPU, and returns when that is done. A table or tiles take at most `optional_bytes`.
void run_modular(const ModularProblem& problem, const Device& device, ScratchSource& source,
                 std::size_t optional_bytes);

}  // namespace cliffless::cuda
