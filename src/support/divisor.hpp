#pragma once

#include <cstdint>

#include "support/arithmetic.hpp"

namespace cliffless {

/// Division by a run-time constant in one multiplication. Exact while dividend × divisor < 2³¹.
class Divisor {
 public:
  struct Result {
    int quotient;
    int remainder;
  };

  Divisor() = default;
  CLIFFLESS_HOST_DEVICE explicit Divisor(int value)
      : value_(value), reciprocal_(ceil_div(std::uint32_t{1} << 31, value)) {}

  [[nodiscard]] CLIFFLESS_HOST_DEVICE int value() const { return value_; }

  [[nodiscard]] CLIFFLESS_HOST_DEVICE Result divide(int dividend) const {
    // Doubling the dividend, not the reciprocal, keeps the reciprocal of 1 within 32 bits.
    const std::uint32_t doubled = 2 * static_cast<std::uint32_t>(dividend);
#ifdef __CUDA_ARCH__
    const auto quotient = static_cast<int>(__umulhi(doubled, reciprocal_));
#else
    const auto quotient = static_cast<int>(std::uint64_t{doubled} * reciprocal_ >> 32);
#endif
    return {quotient, dividend - quotient * value_};
  }

 private:
  int value_ = 1;
  std::uint32_t reciprocal_ = std::uint32_t{1} << 31;
};

}  // namespace cliffless
