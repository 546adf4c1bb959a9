#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "cuda/runtime/check.hpp"

namespace cliffless::cuda {

inline constexpr std::int64_t max_blocks = std::numeric_limits<std::int32_t>::max();

struct Grid {
  std::int64_t blocks;
  int threads;
  int shared_bytes = 0;
};

/// Launches a kernel, from plain C++ too, and checks the launch.
template <class... Parameters>
void launch(void (*kernel)(Parameters...), const Grid& grid, cudaStream_t stream,
            const std::type_identity_t<Parameters>&... arguments) {
  if (grid.blocks > max_blocks) check(cudaErrorInvalidConfiguration, "launch so many blocks");
  void* pointers[] = {const_cast<void*>(static_cast<const void*>(&arguments))..., nullptr};
  check(cudaLaunchKernel(reinterpret_cast<const void*>(kernel), static_cast<unsigned>(grid.blocks),
                         grid.threads, pointers, grid.shared_bytes, stream),
        "launch a kernel");
}

}  // namespace cliffless::cuda
