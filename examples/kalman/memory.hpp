// All that the example needs from CUDA: memory, and a way to wait.
#pragma once

#include <cliffless/context.hpp>
#include <cstddef>
#include <memory>
#include <stdexcept>

#ifdef WITH_CUDA
#include <cuda_runtime_api.h>

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}
#endif

/// Memory that both the host and the context can use.
inline std::shared_ptr<float[]> allocate([[maybe_unused]] const cliffless::Context& context,
                                         std::size_t count) {
#ifdef WITH_CUDA
  if (context.is_cuda()) {
    void* memory = nullptr;
    check(cudaMallocManaged(&memory, count * sizeof(float)));
    return {static_cast<float*>(memory), cudaFree};
  }
#endif
  return std::make_unique<float[]>(count);
}

/// On a GPU, an operation only queues the work.
inline void wait_for([[maybe_unused]] const cliffless::Context& context) {
#ifdef WITH_CUDA
  if (context.is_cuda()) check(cudaStreamSynchronize(context.stream()));
#endif
}
