// Single copies between global and shared memory, in either direction.
#pragma once

#include "device/ptx/async_copy.cuh"
#include "gemm/staged/staging.hpp"

namespace cliffless::cuda {

using plan::vector_bytes;
using Vector = uint4;

enum class Direction { load, store };

/// The same datum at both ends of a copy.
struct Ends {
  SharedAddress shared;
  GlobalAddress global;

  __device__ Ends operator+(int bytes) const { return {shared + bytes, global + bytes}; }
  __device__ int misalignment() const { return static_cast<int>(shared % vector_bytes); }
  __device__ int bytes_to_vector() const { return static_cast<int>(-shared % vector_bytes); }

  template <Direction direction, class Word>
  __device__ void move() const {
    if constexpr (direction == Direction::load) {
      ptx::copy_async<Word>(shared, global);
    } else {
      element_at<Word>(global) = element_at<Word>(shared);
    }
  }
};

/// A word that a thread may have to copy.
struct Move {
  Ends ends;
  bool is_wanted = true;
  bool starts_early = false;  ///< it takes in bytes from before its line
  bool ends_late = false;     ///< or from after it
};

/// Loads the few bytes at one end of a line. 16-bit elements go in pairs where they can, since
/// cp.async needs at least four bytes.
template <class Word>
__device__ inline void load_fragment(Ends from, int bytes) {
#pragma unroll 1
  for (int at = 0; at < bytes; at += sizeof(Word)) {
    const Ends ends = from + at;
    if (sizeof(Word) == 2 && ends.shared % 4 == 0 && at + 2 < bytes) {
      ends.move<Direction::load, std::uint32_t>();
      at += 2;
    } else {
      ends.move<Direction::load, Word>();
    }
  }
}

/// Starts up to `count` plain loads before it waits for any. It recurses because, given an array
/// of them, nvcc 13.0 never finishes.
template <class Word, int count, class More, class Next>
__device__ inline void load_together(const More& more, const Next& next) {
  const Ends ends = next().ends;
  const Word value = element_at<Word>(ends.global);
  if constexpr (count > 1) {
    if (more()) load_together<Word, count - 1>(more, next);
  }
  element_at<Word>(ends.shared) = value;
}

/// Makes `next()` moves while `more()` holds.
template <Direction direction, class Word, class More, class Next>
__device__ inline void make_moves(const More& more, const Next& next) {
#pragma unroll 1
  while (more()) {
    if constexpr (direction == Direction::load && sizeof(Word) == 2) {
      load_together<Word, 4>(more, next);  // there is no asynchronous copy of two bytes
    } else {
      const Move move = next();
      if (move.is_wanted) move.ends.move<direction, Word>();
    }
  }
}

}  // namespace cliffless::cuda
