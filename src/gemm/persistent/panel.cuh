// One step's part of a, or of bᵀ, in shared memory. It lies the same way whatever the operand's
// strides and alignment, so its reads have constant offsets and no bank conflicts. For that it
// comes an element at a time through the L1 cache, which costs shared memory fewer cycles than
// misaligned vectors that bypass it.
#pragma once

#include "device/element.cuh"
#include "device/ptx/async_copy.cuh"
#include "gemm/persistent/plan.hpp"

namespace cliffless::cuda {

template <class T>
struct PanelLayout {
  static constexpr int bytes = sizeof(T);
  static constexpr int pitch = plan::panel_pitch(bytes);
  static constexpr int depth = plan::step_bytes / bytes;
  static constexpr int mma_depth = plan::persistent_mma.depth;
  static constexpr int mmas = depth / mma_depth;  ///< along a step

  /// What a lane reads for one MMA after another lies side by side.
  __device__ static constexpr int place(int row, int k) {
    return row * pitch + (k % mma_depth * mmas + k / mma_depth) * bytes;
  }
};

/// One thread's share of a team's copies. The team takes 32 rows at a time, and neighbouring lanes
/// take neighbours in memory. A lone warp issues slowly, so most copies test nothing.
template <class T>
class PanelLoader {
 public:
  __device__ PanelLoader(const plan::PanelStrides& strides, GlobalAddress corner, int rows)
      : strides_(strides) {
    const auto [row, k] = strides.follows_k ? Grid<true>::own() : Grid<false>::own();
    rows_left_ = rows - row;
    place_ = Layout::place(row, k);
    next_ = corner + row * strides.down + k * strides.along;
  }

  /// Starts copying the next step.
  __device__ void load_whole(SharedAddress panel) {
    strides_.follows_k ? load<true, true>(panel, Layout::depth)
                       : load<false, true>(panel, Layout::depth);
    next_ += strides_.along * Layout::depth;
  }

  /// Zeros follow `depth`, up to a whole MMA's depth.
  __device__ void load_last(SharedAddress panel, int depth) const {
    strides_.follows_k ? load<true, false>(panel, depth) : load<false, false>(panel, depth);
  }

 private:
  using Layout = PanelLayout<T>;
  static constexpr int rows_at_once = plan::warp_size;

  struct Element {
    int row, k;
  };

  /// How the team's threads lie over a panel, and how they move on.
  template <bool follows_k>
  struct Grid {
    static constexpr int line = follows_k ? Layout::depth : rows_at_once;
    static constexpr int lines = plan::team_threads / line;
    static constexpr Element apart = follows_k ? Element{lines, 0} : Element{0, lines};

    __device__ static Element own() {
      const auto within = static_cast<int>(threadIdx.x % line);
      const auto across = static_cast<int>(threadIdx.x / line);
      return follows_k ? Element{across, within} : Element{within, across};
    }
  };

  template <bool follows_k, bool is_whole>
  __device__ void load(SharedAddress panel, int depth) const {
    constexpr Element apart = Grid<follows_k>::apart;
    const std::int64_t stride = apart.row * strides_.down + apart.k * strides_.along;
    const int k = Grid<follows_k>::own().k;
    const int padded_depth = (depth + Layout::mma_depth - 1) & -Layout::mma_depth;
    if (!is_whole && k >= padded_depth) return;
    SharedAddress to = panel + place_;
    GlobalAddress from = next_;
    int left = rows_left_;
    const auto copy_rows = [&](int rows) {
      GlobalAddress own = from;
#pragma unroll
      for (int i = 0; i < Layout::mmas; ++i, own = pinned(own + stride)) {
        if (i * apart.row < rows && (follows_k || i * apart.k < padded_depth)) {
          ptx::copy_async_or_zero<Bits<T>>(to + Layout::place(i * apart.row, i * apart.k), own,
                                           !is_whole && k + i * apart.k >= depth);
        }
      }
    };
#pragma unroll 1
    for (; left > (Layout::mmas - 1) * apart.row; left -= rows_at_once) {
      copy_rows(rows_at_once);
      to = pinned(to + rows_at_once * Layout::pitch);
      from = pinned(from + rows_at_once * strides_.down);
    }
    if (follows_k && left > 0) copy_rows(left);
  }

  const plan::PanelStrides& strides_;
  int rows_left_;  ///< from this thread's first
  int place_;
  GlobalAddress next_;
};

}  // namespace cliffless::cuda
