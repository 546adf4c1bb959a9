// Kernel files include this, so it must stay free of fmt, which nvcc cannot compile.
#pragma once

#include <cuda_runtime_api.h>

#include <string_view>

namespace cliffless::cuda {

[[noreturn]] void throw_error(cudaError_t status, std::string_view action);

/// Throws unless `status` is success. `action` completes "could not ...".
inline void check(cudaError_t status, std::string_view action) {
  if (status != cudaSuccess) throw_error(status, action);
}

}  // namespace cliffless::cuda
