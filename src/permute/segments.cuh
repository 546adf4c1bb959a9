// How a block tile comes into shared memory and leaves it, in segments that are contiguous in
// global memory. That sees only whole, aligned vectors of 16 bytes, whatever the shape, the
// alignment and the size of an element. A kernel says where the segments lie: by a matrix's
// strides, or by tables.
#pragma once

#include "device/ptx/async_copy.cuh"
#include "gemm/staged/staging.hpp"
#include "permute/plan.hpp"
#include "permute/words.cuh"

namespace cliffless::cuda {

/// See TransposePlan::swizzle_shift.
struct SwizzledTile {
  SharedAddress first;
  int shift, mask;

  __device__ SharedAddress operator()(unsigned at) const {
    return first + (at ^ (at >> shift & mask));
  }
};

struct InputSegments {
  int count, bytes;
  Divisor vectors;  ///< that one can touch
  GlobalAddress readable_begin, readable_end;
};

/// In global memory and in the tile, where the input keeps its address modulo 16.
struct Segment {
  GlobalAddress address;
  int start;
};

/// Starts the loads. A vector may take in its segment's neighbours, but nothing outside the input.
template <class Word, class Locate>
__device__ void load_segments(const InputSegments& all, SwizzledTile tile, const Locate& locate) {
  using plan::vector_bytes;
#pragma unroll 2
  for (int index = threadIdx.x; index < all.count * all.vectors.value();
       index += plan::transpose_threads) {
    const auto [number, vector] = all.vectors.divide(index);
    const Segment segment = locate(number);
    const int at = vector * vector_bytes - (segment.start & (vector_bytes - 1));
    if (at >= all.bytes) continue;
    const GlobalAddress global = segment.address + at;
    const SharedAddress shared = tile(segment.start + at);
    if (global >= all.readable_begin && global + vector_bytes <= all.readable_end) {
      ptx::copy_async<uint4>(shared, global);
      continue;
    }
#pragma unroll 1
    for (int part = max(-at, 0); part < min(all.bytes - at, vector_bytes);
         part += int{sizeof(Word)})
      element_at<Word>(shared + part) = element_at<Word>(global + part);
  }
}

/// Lengths are in words.
struct OutputSegments {
  int count, length;
  Divisor vectors, longest_end;
  bool starts_aligned;
  int halo = 0;  ///< the words at the start that the block tile before has too
  int cut_bytes = plan::vector_bytes;  ///< the cut between the two moves back to a multiple of this
};

/// `word_at(i)` gives the ith from `first` on.
template <class Word, class WordAt>
__device__ uint4 pack_vector(int first, const WordAt& word_at) {
  constexpr int bytes = sizeof(Word);
  if constexpr (bytes == 16) {
    return bits_of(word_at(first));
  } else if constexpr (bytes == 8) {
    const uint2 low = bits_of(word_at(first));
    const uint2 high = bits_of(word_at(first + 1));
    return {low.x, low.y, high.x, high.y};
  } else {
    const auto quarter = [&](int which) {
      std::uint32_t bits = 0;
#pragma unroll
      for (int i = 0; i < 4 / bytes; ++i)
        bits += std::uint32_t{bits_of(word_at(first + which * 4 / bytes + i))} << 8 * bytes * i;
      return bits;
    };
    return {quarter(0), quarter(1), quarter(2), quarter(3)};
  }
}

/// `locate` gives a segment with its `address`, and the other two gather from a position in it.
/// What is left at either end of a segment is written by neighbouring threads, a word each.
template <class Word, bool is_single, class Locate, class VectorAt, class WordAt>
__device__ void store_segments(const OutputSegments& all, const Locate& locate,
                               const VectorAt& vector_at, const WordAt& word_at) {
  constexpr int bytes = sizeof(Word), per_vector = plan::vector_bytes / bytes;
  // `first` is the position at which the block tile's first vector starts. It may be negative.
  const auto for_each_part = [&](Divisor parts, const auto& visit) {
#pragma unroll 1
    for (int index = threadIdx.x; index < all.count * parts.value();
         index += plan::transpose_threads) {
      const auto [number, part] = is_single ? Divisor::Result{0, index} : parts.divide(index);
      const auto segment = locate(number);
      const int skew =
          (static_cast<int>(segment.address + all.halo * bytes) & (all.cut_bytes - 1)) / bytes;
      visit(segment, all.halo - skew, part);
    }
  };
  for_each_part(all.vectors, [&](const auto& segment, int first, int vector) {
    const int position = first + vector * per_vector;
    if (position >= 0 && position + per_vector <= all.length)
      element_at<uint4>(segment.address + position * bytes) = vector_at(segment, position);
  });
  if constexpr (per_vector > 1) {
    const int vectorized_length = all.vectors.value() * per_vector;
    const bool has_heads = all.halo == 0 && !all.starts_aligned;
    const bool has_tails = all.length < all.halo + vectorized_length;
    if (!has_heads && !has_tails) return;
    for_each_part(all.longest_end, [&](const auto& segment, int first, int i) {
      const auto store = [&](int position) {
        if (position < all.length)
          element_at<Word>(segment.address + position * bytes) = word_at(segment, position);
      };
      if (has_heads && i < (first & (per_vector - 1))) store(i);
      const int tail = all.length - ((all.length - first) & (per_vector - 1));
      if (has_tails && tail >= max(first, 0) && tail < first + vectorized_length) store(tail + i);
    });
  }
}

}  // namespace cliffless::cuda
