#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace cliffless::cuda {

inline constexpr int word_sizes[] = {1, 2, 4, 8, 16};

/// Calls `body` with a value of the type that moves this many bytes at once.
template <class Body>
auto with_word(int bytes, const Body& body) {
  switch (bytes) {
    case 1: return body(std::uint8_t{});
    case 2: return body(std::uint16_t{});
    case 4: return body(std::uint32_t{});
    case 8: return body(uint2{});
    default: return body(uint4{});
  }
}

template <class Word>
__device__ Word bits_of(Word word) {
  return word;
}
__device__ inline std::uint32_t bits_of(float number) { return __float_as_uint(number); }
__device__ inline uint2 bits_of(double number) {
  return make_uint2(__double2loint(number), __double2hiint(number));
}

}  // namespace cliffless::cuda
