// Shared memory by its own 32-bit addresses. Given pointers with run-time pitches, the compiler
// loses track of the address space and falls back to slow 64-bit generic loads.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace cliffless::cuda {

using SharedAddress = std::uint32_t;

/// Makes the compiler keep an address as it is, and not take it apart to regroup its terms.
__device__ inline SharedAddress pinned(SharedAddress address) {
  asm("" : "+r"(address));
  return address;
}

__device__ inline char* pinned(char* address) { return address; }

__device__ inline SharedAddress shared_address(const void* pointer) {
  // On Hopper, working it out again would mean reading a special register.
  return pinned(static_cast<SharedAddress>(__cvta_generic_to_shared(pointer)));
}

template <class T>
__device__ inline T& element_at(SharedAddress address) {
  return *static_cast<T*>(__cvta_shared_to_generic(address));
}

/// The same for global memory.
template <class T>
__device__ inline T& element_at(char* address) {
  return *static_cast<T*>(__cvta_global_to_generic(reinterpret_cast<std::size_t>(address)));
}

}  // namespace cliffless::cuda
