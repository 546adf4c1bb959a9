// All that the examples need from CUDA: memory, and a way to wait.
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
template <class T>
std::shared_ptr<T[]> allocate([[maybe_unused]] const cliffless::Context& context,
                              std::size_t count) {
#ifdef WITH_CUDA
  if (context.is_cuda()) {
    void* memory = nullptr;
    check(cudaMallocManaged(&memory, count * sizeof(T)));
    return {static_cast<T*>(memory), cudaFree};
  }
#endif
  return std::make_unique<T[]>(count);
}

/// On a GPU, an operation only queues the work.
inline void wait_for([[maybe_unused]] const cliffless::Context& context) {
#ifdef WITH_CUDA
  if (context.is_cuda()) check(cudaStreamSynchronize(context.stream()));
#endif
}
