// The small kernels that measuring needs. Each function queues one.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "cliffless/types.hpp"

namespace cliffless::cuda {

/// In host memory that the device can reach.
struct Gate {
  volatile int open;
  volatile int timed_out;
};

/// Holds the stream until the gate opens, or for 20 ms: the host may be waiting for the stream.
void launch_wait_at(Gate* gate, cudaStream_t stream);

void launch_nothing(cudaStream_t stream);

/// `bytes` is a multiple of 16. With a null `target` the data is only read.
void launch_copy(void* target, const void* source, std::size_t bytes, cudaStream_t stream);

/// Returns the floating-point operations that the kernel does. `type` is f32 or f64.
double launch_fma_loop(Type type, int multiprocessors, cudaStream_t stream);

/// Random ones, of any type. Constants would draw less power, and so run at a higher clock.
void launch_write_numbers(void* data, std::size_t bytes, cudaStream_t stream);

void launch_write_pointers(char** array, std::size_t count, char* first, std::size_t apart,
                           cudaStream_t stream);

}  // namespace cliffless::cuda
