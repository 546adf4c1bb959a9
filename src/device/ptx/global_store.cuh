// A predicated store by an integer address. With element_at, nvcc 13.0 branches around each store,
// and where the addresses pass through an array its inference of address spaces never ends.
#pragma once

#include <array>
#include <bit>

#include "device/ptx/address.cuh"

namespace cliffless::cuda::ptx {

#define CLIFFLESS_STORE_IF(rest, ...)                                     \
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %0, 0; @p st.global." rest \
               "; }" ::"r"(int{is_wanted}),                               \
               "l"(address), __VA_ARGS__)

template <class T>
__device__ inline void store_global_if(bool is_wanted, GlobalAddress address, T value) {
  if constexpr (sizeof(T) == 4) {
    CLIFFLESS_STORE_IF("b32 [%1], %2", "r"(std::bit_cast<std::uint32_t>(value)));
  } else if constexpr (sizeof(T) == 8) {
    CLIFFLESS_STORE_IF("b64 [%1], %2", "l"(std::bit_cast<std::uint64_t>(value)));
  } else {
    const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(value);
    CLIFFLESS_STORE_IF("v2.b64 [%1], {%2, %3}", "l"(halves[0]), "l"(halves[1]));
  }
}

#undef CLIFFLESS_STORE_IF

}  // namespace cliffless::cuda::ptx
