#include "core/cuda/check.hpp"

#include "support/fail.hpp"

namespace cliffless::cuda {

void throw_error(cudaError_t status, std::string_view action) {
  cudaGetLastError();  // or it would be reported again by a later, blameless call
  Status kind = Status::device_error;
  if (status == cudaErrorMemoryAllocation) kind = Status::out_of_memory;
  if (status == cudaErrorNoKernelImageForDevice) kind = Status::no_device;
  fail(kind, "could not {}: {} ({})", action, cudaGetErrorString(status), cudaGetErrorName(status));
}

}  // namespace cliffless::cuda
