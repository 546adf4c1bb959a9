#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <type_traits>

#include "core/card.hpp"

namespace cliffless::cuda {

struct Grid {
  std::int64_t blocks;
  int threads;
  int shared_bytes = 0;
  bool overlaps = false;     ///< see ptx/grid_overlap.cuh
  bool is_preloaded = true;  ///< when the context was created, if it has machine code
  int cluster_blocks = 1;
  int teams = 1;  ///< blockDim.y: a block has so many times `threads`
};

/// Loads the kernel into the current CUDA context, which is on that GPU, and lifts its limit.
void allow_all_shared_memory(const void* kernel, int ordinal);

/// From now on, each launch does that if it needs to.
void prepare_kernels_at_launch();

void launch_untyped(const void* kernel, const Grid& grid, cudaStream_t stream, void** arguments);

/// Launches a kernel, from plain C++ too, and checks the launch.
template <class... Parameters>
void launch(void (*kernel)(Parameters...), const Grid& grid, cudaStream_t stream,
            const std::type_identity_t<Parameters>&... arguments) {
  void* pointers[] = {const_cast<void*>(static_cast<const void*>(&arguments))..., nullptr};
  launch_untyped(reinterpret_cast<const void*>(kernel), grid, stream, pointers);
}

}  // namespace cliffless::cuda
