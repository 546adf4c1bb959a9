#pragma once

#include <cuda_runtime.h>

namespace cliffless::cuda {

/// A low half counts for this much less than a high one.
inline constexpr float low_half_scale = 2048;

/// x · 2^exponent, which is exact unless the result is out of range. One factor could not reach
/// from a subnormal number to the top of f16.
__device__ inline float shifted(float x, int exponent) {
  constexpr int bias = 127;
  const int whole = max(exponent, 2 * (1 - bias));
  const auto power = [](int of_two) { return __int_as_float((of_two + bias) << 23); };
  return x * power(whole >> 1) * power(whole - (whole >> 1));
}

}  // namespace cliffless::cuda
