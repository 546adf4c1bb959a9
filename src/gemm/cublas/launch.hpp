// A whole product, in as many calls as cuBLAS needs for it.
#pragma once

#include <cstddef>
#include <vector>

#include "core/device.hpp"
#include "gemm/cublas/calls.hpp"

namespace cliffless::cuda {

/// Loads cuBLAS, the first time.
bool has_cublas();

/// Mostly none. It looks at the operands' alignment, but not at their addresses.
std::size_t cublas_scratch_bytes(const GemmProblem& problem, const plan::CublasCalls& calls,
                                 const Queue& queue);

/// `scratch` has at least so many bytes. The problem's allows_tf32 is passed on.
void launch_cublas(const GemmProblem& problem, const plan::CublasCalls& calls, char* scratch,
                   const Queue& queue);

std::vector<const void*> all_scalar_kernels();

}  // namespace cliffless::cuda
