// Element types on the device, and matrices of them in shared memory.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

#include "cuda/ptx/address.cuh"

namespace cliffless::cuda {

template <class T>
using Accumulator = std::conditional_t<std::is_same_v<T, double>, double, float>;

/// What an element is copied as.
template <class T>
using Bits = std::conditional_t<sizeof(T) == 2, std::uint16_t, T>;

/// A matrix in shared memory. Pitches are in bytes.
struct SharedMatrix {
  SharedAddress origin;
  int row_pitch;
  int col_pitch;
};

}  // namespace cliffless::cuda
