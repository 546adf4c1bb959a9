// Moves boxes (plan/box.hpp) between global and shared memory, with all of a block's threads.
#pragma once

#include "cuda/ptx/async_copy.cuh"
#include "cuda/tiles/element.cuh"
#include "plan/box.hpp"

namespace cliffless::cuda {

/// A box whose first element is at `corner` in global memory.
__device__ inline SharedMatrix in_shared(const plan::Box& box, SharedAddress room,
                                         GlobalAddress corner) {
  return {room + static_cast<SharedAddress>(corner % plan::chunk_bytes), box.row_pitch,
          box.col_pitch};
}

/// One box of a matrix, and the room in shared memory that it has.
template <class T>
class BoxMover {
 public:
  __device__ BoxMover(const plan::Box& box, SharedAddress room, GlobalAddress corner, int rows,
                      int cols)
      : box_(box),
        global_(corner),
        shared_(room + corner % chunk_bytes),
        lines_(box.lines_are_rows ? rows : cols),
        line_bytes_((box.lines_are_rows ? cols : rows) * bytes) {}

  __device__ SharedMatrix in_shared() const { return {shared_, box_.row_pitch, box_.col_pitch}; }

  /// Starts the copy. Chunks take in bytes beside the box, so unless it `is_inner`, those are
  /// checked against the box's `reach` from `operand`.
  __device__ void load(GlobalAddress operand, bool is_inner = false) const {
    if (box_.copy == Copy::elements) return for_each_element(load_word<Bits<T>>);
    if (is_inner || !chunks_leave(operand)) return for_each_chunk<false>(load_word<uint4>);
    for_each_chunk<false, 1>([&](SharedAddress shared, GlobalAddress global) {
      if (is_within(operand, global, global + chunk_bytes - 1))
        return load_word<uint4>(shared, global);
#pragma unroll 1
      for (int at = 0; at < chunk_bytes; at += bytes) {
        if (is_within(operand, global + at, global + at))
          load_word<Bits<T>>(shared + at, global + at);
      }
    });
  }

  __device__ void store() const {
    if (box_.copy == Copy::elements) return for_each_element(store_word<Bits<T>>);
    for_each_chunk<true>(store_word<uint4>);
    store_ends();
  }

 private:
  using Copy = plan::Box::Copy;
  static constexpr int bytes = sizeof(T);
  static constexpr int chunk_bytes = plan::chunk_bytes;
  static constexpr int sector_bytes = plan::sector_bytes;

  template <class Word>
  __device__ static void load_word(SharedAddress shared, GlobalAddress global) {
    ptx::copy_async<Word>(shared, global);
  }

  template <class Word>
  __device__ static void store_word(SharedAddress shared, GlobalAddress global) {
    element_at<Word>(global) = element_at<Word>(shared);
  }

  __device__ int span_bytes() const { return (lines_ - 1) * box_.line_pitch + line_bytes_; }

  __device__ bool chunks_leave(GlobalAddress operand) const {
    const GlobalAddress last_line = global_ + (lines_ - 1) * box_.line_stride;
    const GlobalAddress first = min(global_, last_line);
    const GlobalAddress last = max(global_, last_line) + line_bytes_ - 1;
    return !is_within(operand, first - first % chunk_bytes, last | (chunk_bytes - 1));
  }

  __device__ bool is_within(GlobalAddress operand, GlobalAddress first, GlobalAddress last) const {
    return first >= operand + box_.reach.lowest && last <= operand + box_.reach.highest;
  }

  template <class Move>
  __device__ void for_each_element(const Move& move) const {
    const Divisor length(line_bytes_ / bytes);
#pragma unroll 1
    for (int i = threadIdx.x; i < lines_ * length.value(); i += blockDim.x) {
      const auto [line, element] = length.divide(i);
      move(shared_ + line * box_.line_pitch + element * bytes,
           global_ + line * box_.line_stride + element * box_.element_stride);
    }
  }

  /// Visits the chunks that touch the box, or those of the sectors that lie within it. Two
  /// neighbouring lanes take each sector, so that the cache is asked for it once.
  template <bool whole_sectors, int unrolled = 4, class Move>
  __device__ void for_each_chunk(const Move& move) const {
    const int stride = box_.chunks_at_once.value() * chunk_bytes;
    const int half = static_cast<int>(threadIdx.x % 2) * chunk_bytes;
    // A chunk is wanted if it starts from `least` to `length - margin` bytes into its line.
    const int least = whole_sectors ? half : 1 - chunk_bytes;
    const int margin = whole_sectors ? sector_bytes - half : 1;
    if (box_.copy == Copy::span) {
      int at = static_cast<int>(threadIdx.x * chunk_bytes - global_ % sector_bytes);
      if (at < least) at += stride;
      const int last = span_bytes() - margin;
#pragma unroll unrolled
      for (; at <= last; at += stride) move(shared_ + at, global_ + at);
      return;
    }
    const auto [first_line, chunk] = box_.chunks_at_once.divide(threadIdx.x);
    if (first_line >= box_.lines_at_once) return;
    const int last = line_bytes_ - margin;
#pragma unroll 1
    for (int offset = chunk * chunk_bytes; offset < last + sector_bytes; offset += stride) {
      SharedAddress shared = shared_ + first_line * box_.line_pitch;
      GlobalAddress global = global_ + first_line * box_.line_stride;
#pragma unroll unrolled
      for (int line = first_line; line < lines_; line += box_.lines_at_once) {
        const int at = offset - static_cast<int>(global % sector_bytes);
        if (at >= least && at <= last) move(shared + at, global + at);
        shared = pinned(shared + box_.pass_pitch);
        global = pinned(global + box_.pass_stride);
      }
    }
  }

  /// The part of a sector at each end of a line, in one write.
  __device__ void store_ends() const {
    constexpr int lanes = sector_bytes / bytes;
    const int runs = box_.copy == Copy::span ? 1 : lines_;
    const int run_bytes = box_.copy == Copy::span ? span_bytes() : line_bytes_;
    if ((global_ | run_bytes | (runs > 1 ? box_.line_stride : 0)) % sector_bytes == 0) return;
    const int end = threadIdx.x / lanes % 2 != 0 ? run_bytes : 0;
    const int own = end + threadIdx.x % lanes * bytes;
    const int at_once = blockDim.x / (2 * lanes);
    // A multiple of `lanes` lines further, the same elements are in the same part of a sector.
    const int apart = max(at_once - at_once % lanes, lanes);
#pragma unroll 1
    for (int first = threadIdx.x / (2 * lanes); first < min(apart, runs); first += at_once) {
      GlobalAddress global = global_ + first * box_.line_stride;
      const int phase = static_cast<int>(global + end) & (sector_bytes - 1);
      const unsigned at = own - phase;
      if (phase == 0 || at >= static_cast<unsigned>(run_bytes)) continue;
      SharedAddress shared = shared_ + first * box_.line_pitch + at;
      global += at;
#pragma unroll 1
      for (int left = runs - first; left > 0; left -= 2 * apart) {
        const auto bits = element_at<Bits<T>>(shared);
        if (left > apart)
          store_word<Bits<T>>(shared + apart * box_.line_pitch, global + apart * box_.line_stride);
        element_at<Bits<T>>(global) = bits;
        shared += 2 * apart * box_.line_pitch;
        global += 2 * apart * box_.line_stride;
      }
    }
  }

  const plan::Box& box_;
  GlobalAddress global_;
  SharedAddress shared_;
  int lines_;
  int line_bytes_;
};

/// Whether a chunk's worth of elements lies both before and after this part of a side.
__device__ inline bool is_inner(std::int64_t first, int count, std::int64_t side) {
  return first >= plan::chunk_bytes && first + count + plan::chunk_bytes <= side;
}

/// The next piece of what is `left`.
__device__ inline int share_of(std::int64_t left, int most) {
  return left < most ? static_cast<int>(left) : most;
}

/// Where a block starts in an operand.
struct Start {
  GlobalAddress corner;
  GlobalAddress operand;  ///< see BoxMover::load
};

template <class T>
__device__ inline Start start_of(const Operand& operand, const Batch& batch, unsigned matrix,
                                 std::int64_t row, std::int64_t col) {
  const GlobalAddress first = global_address(matrix_address(operand, batch, matrix, sizeof(T)));
  return {first + (row * operand.row_stride + col * operand.col_stride) * sizeof(T),
          operand.indirect ? first : global_address(operand.data)};
}

}  // namespace cliffless::cuda
