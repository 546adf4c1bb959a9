#pragma once

#include <cuda_runtime_api.h>

#include "plan/problem.hpp"

namespace cliffless::cuda {

/// Queues a write of the coefficient to device memory, as a number of the type's accumulator.
void write_scalar(void* target, const Coefficient& coefficient, Type type, cudaStream_t stream);

}  // namespace cliffless::cuda
