// A warp as a team (modular/words.hpp).
#pragma once

#include "cuda/ptx/mma.cuh"
#include "modular/words.hpp"

namespace cliffless::cuda {

struct Warp : modular::OneThread {
  static constexpr int members = 32;

  /// A function that is not inlined would otherwise use slow, generic loads.
  __device__ static modular::Limb* as_shared(modular::Limb* memory) {
    __builtin_assume(__isShared(memory));
    return memory;
  }

  /// The same value, though the compiler cannot tell.
  __device__ static Word disguised(Word word) { return word + threadIdx.y; }

  __device__ static Word lane() { return threadIdx.x % members; }
  __device__ static void synchronize() { __syncwarp(); }
  __device__ static Word shuffle(Word word, Word from) {
    return __shfl_sync(~0U, word, static_cast<int>(from));
  }
  __device__ static Word swap_neighbours(Word word) { return __shfl_xor_sync(~0U, word, 1); }
  __device__ static modular::Limb ballot(bool vote) { return __ballot_sync(~0U, vote); }

  /// Byte i is the one of (high, low) that hexadecimal digit i of `choice` names.
  __device__ static Word permute(Word low, Word high, Word choice) {
    return __byte_perm(low, high, choice);
  }

  __device__ static void multiply_bytes(modular::Array<Word, 4>& sums,
                                        const modular::Array<Word, 4>& left,
                                        const modular::Array<Word, 2>& right) {
    ptx::mma_u8(sums.values, left.values, right.values);
  }
};

}  // namespace cliffless::cuda
