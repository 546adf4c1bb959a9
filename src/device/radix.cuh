#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace cliffless::cuda {

/// A digit of a number in mixed radix. Unlike a Divisor, it is exact for any number below 2³² - 1.
class Radix {
 public:
  explicit Radix(std::int64_t count)
      : count_(static_cast<unsigned>(count)), reciprocal_(UINT64_MAX / count) {}

  /// Takes it off the number's end.
  __device__ unsigned take(unsigned& number) const {
    const unsigned all = number;
    // The reciprocal is rounded down, for which the 1 makes up.
    number = static_cast<unsigned>(__umul64hi(all + 1, reciprocal_));
    return all - number * count_;
  }

 private:
  unsigned count_;
  std::uint64_t reciprocal_;
};

}  // namespace cliffless::cuda
