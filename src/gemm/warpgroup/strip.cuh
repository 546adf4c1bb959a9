// Brings 16-bit floats of any alignment to shared memory in the swizzled layout that wgmma reads
// (gemm/warpgroup/plan.hpp). Each warp loads a strip of 32 lines alone, and so waits for no other.
//
// A sector whose two vectors land apart costs shared memory a second wavefront. So a misaligned
// line's place first gets its four whole sectors, and the lone vector before or after them is kept
// elsewhere.
#pragma once

#include "device/copy/block_tile.cuh"
#include "device/copy/vector.cuh"
#include "device/ptx/async_copy.cuh"
#include "gemm/warpgroup/plan.hpp"

namespace cliffless::cuda {

class StripMover {
 public:
  /// For strip `index` of this panel.
  __device__ StripMover(const plan::Panel& panel, int index)
      : panel_(panel),
        first_line_(plan::strip_lines * (panel.lines_follow_k ? index : index % 2)),
        first_row_(panel.lines_follow_k ? first_line_ : index / 2 * plan::slab_side) {}

  /// The next step will be the first of a panel with this many rows.
  __device__ void turn_to(Start start, int rows) {
    rows_ = rows - first_row_;
    next_ =
        start.corner + first_line_ * stride() + (panel_.lines_follow_k ? 0 : first_row_ * bytes);
    first_vector_ =
        (start.operand + panel_.lowest + vector_bytes - 1) / vector_bytes * vector_bytes;
    end_of_vectors_ = (start.operand + panel_.highest + bytes) / vector_bytes * vector_bytes;
    is_misaligned_ = (static_cast<unsigned>(next_) | stride()) % vector_bytes != 0;
#pragma unroll
    for (int i = 0; i < std::ssize(offsets_); ++i) {
      const int line = 4 * i + lane() / 8;
      offsets_[i] = line * stride() + sectors_at(line) + (lane() % 8 + 1) * vector_bytes;
    }
  }

  /// Where a strip lies in a stage.
  struct Buffer {
    SharedAddress lines, lone_vectors;

    __device__ SharedAddress place(int line, int vector) const {
      return lines + line * line_bytes + (vector ^ (line & 7)) * vector_bytes;
    }
    __device__ SharedAddress lone_place(int line) const {
      return lone_vectors + line * vector_bytes;
    }
  };

  /// Starts copying the next step, of which `depth` lies within k.
  __device__ void load_next(Buffer buffer, int depth) {
    if (rows_ <= 0) return;
    const int lines = min(panel_.lines_follow_k ? rows_ : depth - first_line_, plan::strip_lines);
    const int length = min((panel_.lines_follow_k ? depth : rows_) * bytes, line_bytes);
    const int reach = (lines - 1) * static_cast<int>(stride()) + length + 2 * slack();
    if (next_ >= first_vector_ && next_ + reach <= end_of_vectors_) {
      load(buffer, lines, length);
    } else if (lane() < lines) {
      load_within_operand(buffer, length);
    }
    next_ += panel_.step_stride;
  }

  /// Once this thread's copies have landed, each lane shifts a line into place and pads it.
  __device__ void realign(Buffer buffer, int depth) const {
    if (rows_ <= 0) return;
    __syncwarp();
    const SharedAddress line = buffer.place(lane(), 0);
    if (is_misaligned_) shift(line, buffer.lone_place(lane()), vector_bytes - sectors_at(lane()));
    if (depth == plan::slab_side) return;
    if (panel_.lines_follow_k) return clear(line, depth * bytes);
    if (first_line_ + lane() >= depth) clear(line, 0);
  }

 private:
  static constexpr int bytes = 2;
  static constexpr int vector_bytes = plan::vector_bytes;
  static constexpr int line_bytes = plan::slab_side * bytes;
  static constexpr int line_vectors = line_bytes / vector_bytes;
  /// Lines this far apart start at the same place in a sector.
  static constexpr int period = plan::strip_lines / 2;

  __device__ static int lane() { return static_cast<int>(threadIdx.x % plan::warp_size); }
  __device__ unsigned stride() const { return static_cast<unsigned>(panel_.line_stride); }

  /// Where the vectors that fill a line's place start. It is the same in every step.
  __device__ int sectors_at(int line) const {
    const unsigned start = static_cast<unsigned>(next_) + line * stride();
    return is_misaligned_
               ? vector_bytes - static_cast<int>((start + vector_bytes) % plan::sector_bytes)
               : 0;
  }

  /// How far from the start of their line they can be.
  __device__ int slack() const { return is_misaligned_ ? vector_bytes : 0; }

  /// Of this lane's line.
  __device__ int lone_vector_at() const {
    const int first = sectors_at(lane());
    return first + (first > 0 ? -vector_bytes : line_bytes);
  }

  __device__ void load(Buffer buffer, int lines, int length) const {
    const int first = lane() / 8;
    const int vector = lane() % 8;
    const int left = vector * vector_bytes < length + slack() ? lines - first : 0;
    const GlobalAddress starts[] = {pinned(next_ - vector_bytes),
                                    pinned(next_ - vector_bytes + period * stride())};
    const SharedAddress places[] = {buffer.place(first, vector), buffer.place(first + 4, vector)};
#pragma unroll
    for (int line = 0; line < plan::strip_lines; line += 4) {
      if (line < left) {
        ptx::copy_async<uint4>(places[line / 4 % 2] + line / 8 * 8 * line_bytes,
                               starts[line / period] + offsets_[line % period / 4]);
      }
    }
    if (const int at = lone_vector_at(); at < length && lane() < lines)
      ptx::copy_async<uint4>(buffer.lone_place(lane()),
                             starts[0] + (lane() * stride() + at + vector_bytes));
  }

  /// For the steps in which the operand starts and ends: no copy may reach outside it. Each lane
  /// takes a line.
  __device__ void load_within_operand(Buffer buffer, int length) const {
#pragma unroll 1
    for (int vector = 0; vector <= line_vectors; ++vector) {
      const bool is_lone = vector == line_vectors;
      const int at = is_lone ? lone_vector_at() : sectors_at(lane()) + vector * vector_bytes;
      if (at >= length) continue;
      const SharedAddress to = is_lone ? buffer.lone_place(lane()) : buffer.place(lane(), vector);
      const GlobalAddress from = next_ + lane() * stride() + at;
      if (from >= first_vector_ && from < end_of_vectors_) {
        ptx::copy_async<uint4>(to, from);
        continue;
      }
#pragma unroll 1
      for (int byte = max(-at, 0); byte < min(length - at, vector_bytes); byte += bytes)
        ptx::copy_async<std::uint16_t>(to + byte, from + byte);
    }
  }

  /// With the lone vector on both sides of the others, the line starts `misalignment` bytes in.
  __device__ static void shift(SharedAddress line, SharedAddress lone, int misalignment) {
    uint4 loaded[line_vectors + 2];
    uint4 vectors[line_vectors + 1];
    loaded[0] = loaded[line_vectors + 1] = element_at<uint4>(lone);
    constexpr int lag = 2;  // of the stores, in which the loads arrive
#pragma unroll
    for (int i = 0; i < line_vectors + lag; ++i) {
      if (i < line_vectors) loaded[i + 1] = element_at<uint4>(line ^ i * vector_bytes);
      if (i > 0) vectors[i - 1] = misalignment < vector_bytes ? loaded[i - 1] : loaded[i];
      if (const int j = i - lag; j >= 0)
        element_at<uint4>(line ^ j * vector_bytes) =
            vector_across(vectors[j], vectors[j + 1], misalignment);
    }
  }

  /// Zeros must follow the end of k.
  __device__ static void clear(SharedAddress line, int from) {
#pragma unroll 1
    for (; from % vector_bytes != 0; from += bytes) element_at<std::uint16_t>(line ^ from) = 0;
#pragma unroll 1
    for (; from < line_bytes; from += vector_bytes) element_at<uint4>(line ^ from) = {};
  }

  const plan::Panel& panel_;
  int first_line_, first_row_;

  int rows_ = 0;  ///< of the panel, from first_row_ on
  GlobalAddress next_ = 0;
  GlobalAddress first_vector_ = 0, end_of_vectors_ = 0;  ///< of those that lie whole in the operand
  bool is_misaligned_ = false;
  unsigned offsets_[period / 4] = {};  ///< of this thread's vectors, from a vector before next_
};

}  // namespace cliffless::cuda
