#pragma once

#include <cstdint>

#include "modular/work.hpp"

namespace cliffless::cuda {

/// `first_index` is that of the problem's first item in the caller's batch.
using ModularKernel = void (*)(modular::Work work, std::int64_t first_index);

/// The threads' kernels are the slowest to compile, so each length has a file of its own.
enum class ThreadLength { small, medium, large };

constexpr ThreadLength thread_length(int limbs) {
  if (limbs <= 20) return ThreadLength::small;
  return limbs <= 28 ? ThreadLength::medium : ThreadLength::large;
}

template <ThreadLength length>
ModularKernel thread_kernel_of(int limbs);

/// For one of plan::warp_limbs.
ModularKernel warp_kernel(int limbs, bool is_secret);

}  // namespace cliffless::cuda
