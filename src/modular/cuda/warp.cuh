// A warp as a thread group (modular/words.hpp).
#pragma once

#include "device/ptx/mma.cuh"
#include "modular/words.hpp"

namespace cliffless::cuda {

struct Warp : modular::OneThread {
  static constexpr int members = 32;

  /// Takes one register where a pointer takes two.
  using Memory = int;  ///< in limbs, from the start of shared memory
  __device__ static modular::Limb* limbs_in(Memory memory) {
    extern __shared__ __align__(128) modular::Limb shared[];
    return shared + memory;
  }

  __device__ static Word lane() { return threadIdx.x % members; }
  __device__ static void synchronize() { __syncwarp(); }
  __device__ static Word shuffle(Word word, Word from) {
    return __shfl_sync(~0U, word, static_cast<int>(from));
  }
  __device__ static bool any(bool vote) { return __any_sync(~0U, vote) != 0; }
  __device__ static modular::Limb ballot(bool vote) { return __ballot_sync(~0U, vote); }

  // These count pairs, and halves, of limbs.
  __device__ static modular::Array<Word, 2> load_pair(const modular::Limb* limbs, Word index) {
    const uint2 pair = reinterpret_cast<const uint2*>(limbs)[static_cast<int>(index)];
    return {pair.x, pair.y};
  }
  __device__ static void store_pair(modular::Limb* limbs, Word index,
                                    modular::Array<Word, 2> pair) {
    reinterpret_cast<uint2*>(limbs)[static_cast<int>(index)] = {pair[0], pair[1]};
  }
  __device__ static void store_half(modular::Limb* limbs, Word index, Word value) {
    reinterpret_cast<std::uint16_t*>(limbs)[static_cast<int>(index)] =
        static_cast<std::uint16_t>(value);
  }

  /// Each lane names a vector. Lane 4g + t gets limb t of those that lanes g, g + 8, g + 16 and
  /// g + 24 have named.
  __device__ static modular::Array<Word, 4> load_matrices(const modular::Limb* limbs, Word index) {
    const auto first = static_cast<SharedAddress>(__cvta_generic_to_shared(limbs));
    const auto [x] = ptx::load_blocks<4, false>(first + 16 * index);
    return {x[0], x[1], x[2], x[3]};
  }

  // For code that each lane runs by itself, on its own limb of each word.
  template <class T>
  using ForEachLane = T;
  template <class T>
  __device__ static T& own(T& state, modular::Limb /*lane*/) {
    return state;
  }
  template <class Function, class... Words>
  __device__ static void for_each_lane(const Function& function, Words... words) {
    function(words...);
  }
  template <class Function>
  __device__ static Word map(const Function& function, Word word) {
    return function(word);
  }

  /// Byte i is the one of (high, low) that hexadecimal digit i of `choice` names.
  __device__ static Word permute(Word low, Word high, modular::Limb choice) {
    return __byte_perm(low, high, choice);
  }

  __device__ static void multiply_bytes(modular::Array<Word, 4>& sums,
                                        const modular::Array<Word, 4>& left,
                                        const modular::Array<Word, 2>& right) {
    ptx::mma_u8(sums.values, left.values, right.values);
  }
};

}  // namespace cliffless::cuda
