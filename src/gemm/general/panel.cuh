// Brings panels (gemm/general/plan.hpp) to shared memory. A thread always copies the same word of
// lines that have the same misalignment, so all that a step leaves it to do is to add strides.
#pragma once

#include "device/copy/block_tile.cuh"
#include "device/ptx/async_copy.cuh"
#include "gemm/general/plan.hpp"

namespace cliffless::cuda {

/// One block's part of a, or of bᵀ.
template <class T>
class PanelMover {
 public:
  __device__ PanelMover(const plan::Panel& panel, Start start, int side)
      : panel_(panel), side_(side), corner_(static_cast<int>(start.corner % vector_bytes)) {
    const auto [line, word] = panel.words.divide(threadIdx.x);
    const int misalignment = misalignment_of(line);
    at_ = word * panel.word_bytes - misalignment;
    line_ = line < panel.lines_at_once ? line : idle;
    slot_ = pinned(line * panel.pitch + static_cast<SharedAddress>(word * panel.word_bytes));
    next_ = pinned(start.corner - misalignment + static_cast<unsigned>(line) * panel.line_stride +
                   static_cast<unsigned>(word) * panel.word_stride);
    const GlobalAddress lowest = start.operand + panel.lowest;
    before_operand_ = at_ < 0 && next_ < lowest ? static_cast<int>(lowest - next_) : 0;
    last_vector_ =
        static_cast<unsigned>(start.operand + panel.highest) / vector_bytes * vector_bytes;
  }

  /// Starts copying the next `depth` of k.
  __device__ void load_next(SharedAddress buffer, int depth) {
    if (panel_.word_bytes == vector_bytes) {
      load<uint4>(buffer + slot_, depth);
    } else {
      load<Bits<T>>(buffer + slot_, depth);
    }
    next_ += panel_.step_stride;
  }

  /// Zeros must follow the end of k up to a whole MMA's depth. Lines along k get them from their
  /// copies.
  __device__ void pad(SharedAddress buffer, int depth) const {
    if (panel_.lines_follow_k) return;
#pragma unroll 1
    for (int at = depth * panel_.pitch + static_cast<int>(threadIdx.x) * vector_bytes;
         at < whole_mmas(depth) * panel_.pitch; at += static_cast<int>(blockDim.x) * vector_bytes)
      element_at<uint4>(buffer + at) = {};
  }

  /// `ldmatrix` needs aligned lines, so this moves them back to the start of their slots. A warp
  /// takes 8 vectors of 8 lines at a time, first the even ones, whose misalignments put them in
  /// different banks.
  __device__ void realign(SharedAddress buffer, int depth, int warp) const {
    const auto lane = static_cast<int>(threadIdx.x % plan::warp_size);
    const int own_line = lane / 8 * 2;
    const int own_byte = lane % 8 * vector_bytes;
    const int misalignments[] = {misalignment_of(own_line), misalignment_of(own_line + 1)};
    const int length = line_bytes(whole_mmas(depth));
#pragma unroll 1
    for (int line = 8 * warp; line < lines_in(depth); line += static_cast<int>(blockDim.x / 4)) {
      const SharedAddress start = buffer + (line + own_line) * panel_.pitch + own_byte;
#pragma unroll 1
      for (int at = 0; at < length; at += 8 * vector_bytes) {
        const bool is_inside = at + own_byte < length;
        const SharedAddress even = start + at - (is_inside ? 0 : own_byte);
        const SharedAddress odd = even + panel_.pitch;
        const uint4 vectors[] = {vector_at(even, misalignments[0]),
                                 vector_at(odd, misalignments[1])};
        __syncwarp();
        if (is_inside) {
          element_at<uint4>(even) = vectors[0];
          element_at<uint4>(odd) = vectors[1];
        }
      }
    }
  }

  /// It is the same in every step.
  __device__ int misalignment_of(int line) const {
    return (corner_ + line * panel_.misalignment_step) & panel_.misalignment_mask;
  }

 private:
  static constexpr int bytes = sizeof(T);
  static constexpr int vector_bytes = plan::vector_bytes;
  static constexpr int idle = 1 << 16;  ///< past any line

  __device__ static int whole_mmas(int depth) {
    constexpr int mma_depth = plan::mma_shape_of(bytes).depth;
    return (depth + mma_depth - 1) & -mma_depth;
  }

  __device__ int lines_in(int depth) const { return panel_.lines_follow_k ? side_ : depth; }
  __device__ int line_bytes(int depth) const {
    return (panel_.lines_follow_k ? depth : side_) * bytes;
  }

  __device__ static uint4 vector_at(SharedAddress aligned, int misalignment) {
    const std::uint32_t* words = &element_at<std::uint32_t>(aligned + (misalignment & ~3));
    const auto shifted = [&](int i) {
      return __funnelshift_r(words[i], words[i + 1], 8 * misalignment);
    };
    return {shifted(0), shifted(1), shifted(2), shifted(3)};
  }

  template <class Word>
  __device__ void load(SharedAddress shared, int depth) {
    const int size = min(max(line_bytes(depth) - at_, 0), int{sizeof(Word)});
    const int apart = panel_.lines_at_once;
    GlobalAddress global = next_;
    int left = lines_in(depth) - line_;
    const auto move_on = [&] {
      left -= apart;
      shared = pinned(shared + panel_.pass_pitch);
      global += panel_.pass_stride;
    };
    const auto copy = [&] {
      ptx::copy_async_padded<Word>(shared, global, size);
      move_on();
    };
    const auto to_last_vector = [&] { return last_vector_ - static_cast<unsigned>(global); };
    // To memcheck, an asynchronous copy reads its whole vector. The others read only `size` bytes.
    const bool may_pass_end =
        ptx::has_async_copies && size % vector_bytes != 0 && to_last_vector() <= panel_.reach;
#pragma unroll 1
    while (sizeof(Word) == vector_bytes && (before_operand_ != 0 || (may_pass_end && left > 0))) {
      if (before_operand_ != 0 || to_last_vector() == 0) {
        load_by_elements(shared, global, size);
        move_on();
      } else {
        copy();
      }
    }
#pragma unroll 1
    while (left > 2 * apart) {  // NOLINT(bugprone-infinite-loop): it moves on
      copy();
      copy();
      copy();
    }
    if (left > 0) copy();
    if (left > 0) copy();
  }

  /// For the vectors in which the operand starts and ends: no copy may reach outside it.
  __device__ void load_by_elements(SharedAddress shared, GlobalAddress global, int size) {
#pragma unroll
    for (int at = 0; at < vector_bytes; at += bytes) {
      ptx::copy_async_padded<Bits<T>>(shared + at, global + at,
                                      at >= before_operand_ && at < size ? bytes : 0);
    }
    before_operand_ = 0;
  }

  const plan::Panel& panel_;
  int side_;
  int corner_;            ///< modulo 16
  unsigned last_vector_;  ///< the operand's, modulo 2³²: to mistake another for it is harmless

  // Of this thread's first word.
  int line_;
  int at_;  ///< in bytes from the start of its line
  int before_operand_;
  SharedAddress slot_;
  GlobalAddress next_;
};

}  // namespace cliffless::cuda
