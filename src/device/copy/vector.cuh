#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace cliffless::cuda {

/// The 16 bytes that start at byte `misalignment` % 16 of `low`, which is even, and end in `high`.
__device__ inline uint4 vector_across(uint4 low, uint4 high, int misalignment) {
  std::uint32_t words[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
  for (int i = 0; i < 6; ++i) words[i] = (misalignment & 8) != 0 ? words[i + 2] : words[i];
#pragma unroll
  for (int i = 0; i < 5; ++i) words[i] = (misalignment & 4) != 0 ? words[i + 1] : words[i];
  const auto word = [&](int i) {
    return __funnelshift_r(words[i], words[i + 1], 8 * misalignment);
  };
  return {word(0), word(1), word(2), word(3)};
}

}  // namespace cliffless::cuda
