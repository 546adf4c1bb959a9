#pragma once

#include "core/cuda/device.hpp"
#include "core/cuda/scratch.hpp"
#include "modular/problem.hpp"

namespace cliffless::cuda {

/// Queues the work if all operands are in device memory. Otherwise it streams the batch through the
/// GPU, and returns when that is done.
void run_modular(const ModularProblem& problem, const Device& device, ScratchSource& source);

}  // namespace cliffless::cuda
