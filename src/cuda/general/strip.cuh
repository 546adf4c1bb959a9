// Brings halves of any alignment to shared memory in the form that warpgroups multiply
// (plan/warpgroups.hpp). A warp looks after one strip alone, and so waits for no other.
#pragma once

#include "cuda/ptx/async_copy.cuh"
#include "cuda/tiles/box.cuh"
#include "plan/warpgroups.hpp"

namespace cliffless::cuda {

class StripMover {
 public:
  /// For strip `index` of a panel with `side` rows. Its `lines` and their `overhangs` lie that far
  /// into a stage.
  __device__ StripMover(const plan::Panel& panel, Start start, int side, int index,
                        SharedAddress lines, SharedAddress overhangs, int variant)
      : panel_(panel),
        first_line_(plan::strip_lines * (panel.lines_follow_k ? index : index % 2)),
        side_(side - (panel.lines_follow_k ? first_line_ : index / 2 * plan::slab_side)),
        next_(start.corner + first_line_ * stride() +
              (panel.lines_follow_k ? 0 : index / 2 * line_bytes)),
        operand_(start.operand),
        lines_(lines),
        overhangs_(overhangs), unit_(variant & 1 ? 16 : 32),
        has_phases_((static_cast<unsigned>(next_) | stride()) % chunk_bytes != 0) {
    const int lane = own_lane();
#pragma unroll
    for (int i = 0; i < std::ssize(copies_); ++i) {
      const auto [line, at] = chunk_of_copy(i, lane);
      copies_[i] = {pinned(place_of(line, (at + chunk_bytes - 1) >> 4, i == last_copy)),
                    pinned(line * stride() + static_cast<unsigned>(at + chunk_bytes))};
    }
  }

  /// Starts copying the next step, of which `depth` lies within k.
  __device__ void load_next(SharedAddress stage, int depth) {
    if (side_ <= 0) return;
    if (depth != aimed_depth_) aim(depth);
    if (next_ <= last_whole_) {
      load(stage);
    } else {
      load_within_operand(stage, extent_of(depth));
      aimed_depth_ = 0;
    }
    next_ += panel_.step_stride;
  }

  /// Once this thread's copies have landed, each lane puts a line in order.
  __device__ void tidy(SharedAddress stage, int depth) const {
    if (side_ <= 0) return;
    __syncwarp();
    const int lane = own_lane();
    const SharedAddress line = stage + place_of(lane, 0);
    if (has_phases_) remove_phase(line, stage + place_of(lane, 8), phase_of(lane));
    if (depth == plan::slab_side) return;
    if (panel_.lines_follow_k) return clear(line, depth * bytes);
    if (first_line_ + lane >= depth) clear(line, 0);
  }

 private:
  static constexpr int bytes = 2;
  static constexpr int chunk_bytes = plan::chunk_bytes;
  static constexpr int line_bytes = plan::slab_side * bytes;
  /// Lines this far apart start at the same place in a sector, and have the same swizzle.
  static constexpr int period = plan::strip_lines / 2;
  static constexpr int last_copy = 4;

  /// A chunk that a thread copies in every step, of one line and of the line a period further.
  struct Copy {
    SharedAddress place;
    unsigned offset;  ///< from a chunk before the strip
  };

  struct Chunk {
    int line;
    int at;  ///< in bytes from the start of the line
  };

  /// What lies within the matrix.
  struct Extent {
    int lines, length;
  };

  /// Opaque, or all that follows from it would be kept in registers through every step.
  __device__ static int own_lane() {
    unsigned thread = threadIdx.x;
    asm volatile("" : "+r"(thread));
    return static_cast<int>(thread % plan::warp_size);
  }

  __device__ unsigned stride() const { return static_cast<unsigned>(panel_.line_stride); }

  /// It is the same in every step.
  __device__ int phase_of(int line, int unit = chunk_bytes) const {
    return static_cast<int>((static_cast<unsigned>(next_) + line * stride()) & (unit - 1));
  }

  /// A line touches up to five sectors. Two neighbouring lanes take each, so that the cache is
  /// asked for it once.
  __device__ Chunk chunk_of_copy(int i, int lane) const {
    const int line = i < last_copy ? 4 * i + lane / 8 : lane / 2;
    const int slot = i < last_copy ? lane % 8 : 8 + lane % 2;
    return {line, slot * chunk_bytes - phase_of(line, unit_)};
  }

  __device__ SharedAddress place_of(int line, int chunk, bool may_overhang = true) const {
    if (may_overhang && chunk == 8) return overhangs_ + line * chunk_bytes;
    return lines_ + line * line_bytes + (chunk ^ (line & 7)) * chunk_bytes;
  }

  __device__ Extent extent_of(int depth) const {
    return {min(panel_.lines_follow_k ? side_ : depth - first_line_, plan::strip_lines),
            min((panel_.lines_follow_k ? depth : side_) * bytes, line_bytes)};
  }

  /// The operand's first whole chunk, and the end of its last.
  __device__ GlobalAddress first_chunk() const {
    return (operand_ + panel_.lowest + chunk_bytes - 1) / chunk_bytes * chunk_bytes;
  }
  __device__ GlobalAddress end_of_chunks() const {
    return (operand_ + panel_.highest + bytes) / chunk_bytes * chunk_bytes;
  }

  /// Works out which copies the steps of this depth need.
  __device__ void aim(int depth) {
    const auto [lines, length] = extent_of(depth);
    const int lane = own_lane();
    wanted_ = 0;
#pragma unroll
    for (int i = 0; i < std::ssize(copies_); ++i) {
      const auto [line, at] = chunk_of_copy(i, lane);
      const bool is_in_line = at > -chunk_bytes && at < length;
      if (is_in_line && line < lines) wanted_ |= 1U << 2 * i;
      if (is_in_line && line + period < lines) wanted_ |= 2U << 2 * i;
    }
    const unsigned reach = max(lines - 1, 0) * stride() + length;
    last_whole_ = next_ < first_chunk() ? 0 : end_of_chunks() - reach;
    aimed_depth_ = depth;
  }

  __device__ void load(SharedAddress stage) const {
    const GlobalAddress starts[] = {pinned(next_ - chunk_bytes),
                                    pinned(next_ - chunk_bytes + period * stride())};
#pragma unroll
    for (int i = 0; i < std::ssize(copies_); ++i) {
      const Copy copy = copies_[i];
      const int pitch = i == last_copy && copy.place >= overhangs_ ? chunk_bytes : line_bytes;
#pragma unroll
      for (int j = 0; j < 2; ++j) {
        if ((wanted_ >> (2 * i + j) & 1) != 0)
          ptx::copy_async<uint4>(stage + copy.place + j * period * pitch, starts[j] + copy.offset);
      }
    }
  }

  /// For the steps in which the operand starts and ends: no copy may reach outside it.
  __device__ void load_within_operand(SharedAddress stage, Extent extent) const {
#pragma unroll 1
    for (int i = own_lane(); i < 9 * extent.lines; i += plan::warp_size) {
      const int line = i / 9;
      const int at = i % 9 * chunk_bytes - phase_of(line);
      if (at >= extent.length) continue;
      const SharedAddress shared = stage + place_of(line, i % 9);
      const GlobalAddress global = next_ + line * stride() + at;
      if (global >= first_chunk() && global < end_of_chunks()) {
        ptx::copy_async<uint4>(shared, global);
        continue;
      }
#pragma unroll 1
      for (int byte = max(-at, 0); byte < min(extent.length - at, chunk_bytes); byte += bytes)
        ptx::copy_async<std::uint16_t>(shared + byte, global + byte);
    }
  }

  /// Moves a line back to the start of its place.
  __device__ static void remove_phase(SharedAddress line, SharedAddress overhang, int phase) {
    constexpr int lag = 2;  // of the stores, in which the loads arrive
    uint4 chunks[9];
#pragma unroll
    for (int i = 0; i < 8 + lag; ++i) {
      if (i <= 8) chunks[i] = element_at<uint4>(i < 8 ? line ^ i * chunk_bytes : overhang);
      if (const int j = i - lag; j >= 0)
        element_at<uint4>(line ^ j * chunk_bytes) = shifted(chunks[j], chunks[j + 1], phase);
    }
  }

  /// The chunk that starts `phase` bytes into `low`.
  __device__ static uint4 shifted(uint4 low, uint4 high, int phase) {
    std::uint32_t words[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
    for (int i = 0; i < 6; ++i) words[i] = (phase & 8) != 0 ? words[i + 2] : words[i];
#pragma unroll
    for (int i = 0; i < 5; ++i) words[i] = (phase & 4) != 0 ? words[i + 1] : words[i];
    const auto word = [&](int i) { return __funnelshift_r(words[i], words[i + 1], 8 * phase); };
    return {word(0), word(1), word(2), word(3)};
  }

  /// Zeros must follow the end of k.
  __device__ static void clear(SharedAddress line, int from) {
#pragma unroll 1
    for (; from % chunk_bytes != 0; from += bytes) element_at<std::uint16_t>(line ^ from) = 0;
#pragma unroll 1
    for (; from < line_bytes; from += chunk_bytes) element_at<uint4>(line ^ from) = {};
  }

  const plan::Panel& panel_;
  int first_line_;
  int side_;  ///< the panel's rows, from this strip's first on
  GlobalAddress next_;
  GlobalAddress operand_;
  SharedAddress lines_, overhangs_;
  int unit_;
  bool has_phases_;
  Copy copies_[last_copy + 1];

  int aimed_depth_ = 0;
  unsigned wanted_ = 0;           ///< two bits for each copy
  GlobalAddress last_whole_ = 0;  ///< up to here, next_ leads only to chunks within the operand
};

}  // namespace cliffless::cuda
