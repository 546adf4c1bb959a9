#pragma once

#include <cstdint>

#include "modular/work.hpp"

namespace cliffless::cuda {

/// `first_index` is that of the problem's first item in the caller's batch.
using ModularKernel = void (*)(modular::Work work, std::int64_t first_index);

/// For one of plan::thread_limbs, and of plan::warp_limbs.
ModularKernel thread_kernel(int limbs);
ModularKernel warp_kernel(int limbs, bool is_secret);

}  // namespace cliffless::cuda
