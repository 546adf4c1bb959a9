// How a line is scaled, and which lines a high and a low f16 part can hold. docs/split.md gives
// the reasons.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace cliffless::cuda {

/// A low part counts for this much less than a high one.
inline constexpr float low_part_scale = 2048;

// Scaled, a line's greatest magnitude lies from 2¹⁴ up to 2¹⁵.
inline constexpr int top_exponent = 14;
inline constexpr float least_significant = 0x1p7F;
inline constexpr float least_exact = 0x1p-13F;
inline constexpr std::uint32_t infinity_bits = 0x7F800000;

/// With fewer terms that matter, plain f32 rounds so seldom that it is the more accurate.
inline constexpr unsigned fewest_significant = 64;

__device__ inline int shift_for(std::uint32_t largest) {
  return largest == 0 || largest >= infinity_bits ? 0
                                                  : top_exponent - ilogbf(__uint_as_float(largest));
}

/// Below this, a single element could break the classical bound on the error: it is off by up to
/// 2⁻³⁶, which is √k·2⁻²⁴ of it here, and the rounding of the sum takes k/4 of the k·2⁻²⁴ allowed.
__device__ inline float least_tolerable(std::int64_t k) {
  return 0x1p-12F * rsqrtf(static_cast<float>(k));
}

__device__ inline unsigned most_inexact(std::int64_t k) {
  return 2 + static_cast<unsigned>(k >> 16);
}

/// x · 2^exponent, which is exact unless the result is out of range. One factor could not reach
/// from a subnormal number to the top of f16.
__device__ inline float shifted(float x, int exponent) {
  constexpr int bias = 127;
  const int whole = max(exponent, 2 * (1 - bias));
  const auto power = [](int of_two) { return __int_as_float((of_two + bias) << 23); };
  return x * power(whole >> 1) * power(whole - (whole >> 1));
}

}  // namespace cliffless::cuda
