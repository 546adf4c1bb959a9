#pragma once

#include <cuda_runtime_api.h>

#include <string_view>

#include "support/fail.hpp"

namespace cliffless::cuda {

/// Throws unless `status` is success. `action` completes "could not ...".
inline void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or it would be reported again by a later, blameless call
  Status kind = Status::device_error;
  if (status == cudaErrorMemoryAllocation) kind = Status::out_of_memory;
  if (status == cudaErrorNoKernelImageForDevice) kind = Status::no_device;
  fail(kind, "could not {}: {} ({})", action, cudaGetErrorString(status), cudaGetErrorName(status));
}

}  // namespace cliffless::cuda
