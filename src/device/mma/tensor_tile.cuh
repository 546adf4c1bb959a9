#pragma once

#include <cstdint>

#include "device/element.cuh"
#include "device/ptx/mma.cuh"

namespace cliffless::cuda {

/// One warp's Rows×Cols elements of a product, summed on tensor cores.
///
/// Fragments are gathered an element at a time, so any size, pitch and alignment will do.
template <class T, int Rows, int Cols>
struct TensorTile {
  static constexpr int rows = Rows / 8;  ///< of `sum`, which is one lane's fragment
  static constexpr int cols = Cols / 4;
  static constexpr bool is_packed = mma_for<T> == Mma::packed_16;
  using Fragment = std::conditional_t<is_packed, std::uint32_t, MmaAccumulator<T>>;

  int tile_row, tile_col;
  int row_tiles, col_tiles;
  MmaAccumulator<T> sum[rows][cols] = {};

  __device__ int row(int i) const { return tile_row * Rows + 8 * i + ptx::lane_group(); }
  __device__ int col(int j) const {
    return tile_col * Cols + 8 * (j / 2) + 2 * ptx::lane_member() + j % 2;
  }

  /// Adds a (m×k) · b (k×n). Rows and columns past the edge repeat the last one.
  __device__ void accumulate(SharedMatrix a, SharedMatrix b, int m, int n, int k) {
    SharedAddress a_rows[rows];
    SharedAddress b_cols[cols / 2];
#pragma unroll
    for (int i = 0; i < rows; ++i) {
      a_rows[i] =
          pinned(a.origin + min(row(i), m - 1) * a.row_pitch + ptx::lane_member() * a.col_pitch);
    }
#pragma unroll
    for (int j = 0; j < cols / 2; ++j) {
      const int col = tile_col * Cols + 8 * j + ptx::lane_group();
      b_cols[j] =
          pinned(b.origin + min(col, n - 1) * b.col_pitch + ptx::lane_member() * b.row_pitch);
    }

    SharedAddress a_step = 0;
    SharedAddress b_step = 0;
    const auto step = [&](int remaining) {
      Fragment a_fragments[rows];
#pragma unroll
      for (int i = 0; i < rows; ++i)
        a_fragments[i] = gather(a_rows[i], a_step, a.col_pitch, remaining, a.conjugated);
#pragma unroll
      for (int j = 0; j < cols; j += 2)
        multiply(j, a_fragments,
                 gather(b_cols[j / 2], b_step, b.row_pitch, remaining, b.conjugated));
      a_step = pinned(a_step + step_depth * a.col_pitch);
      b_step = pinned(b_step + step_depth * b.row_pitch);
    };
#pragma unroll 1
    for (int steps = k / step_depth; steps > 0; --steps) step(step_depth);
    if (k % step_depth != 0) step(k % step_depth);
  }

  /// Adds one step of k to the sums in columns j and j + 1.
  __device__ void multiply(int j, const Fragment (&a)[rows], Fragment b) {
#pragma unroll
    for (int i = 0; i + 1 < rows; i += 2) {
      if constexpr (is_packed) {
        ptx::mma_m16n8k8<T>(sum[i][j], sum[i][j + 1], sum[i + 1][j], sum[i + 1][j + 1], a[i],
                            a[i + 1], b);
      } else {
        ptx::mma_f64(sum[i][j], sum[i][j + 1], sum[i + 1][j], sum[i + 1][j + 1], a[i], a[i + 1], b);
      }
    }
    if constexpr (rows % 2 != 0)
      ptx::mma_f64(sum[rows - 1][j], sum[rows - 1][j + 1], a[rows - 1], b);
  }

 private:
  static constexpr int step_depth = is_packed ? 8 : 4;

  /// Past the end of k both operands get zeros: a zero on one side alone would let a NaN through.
  __device__ static Fragment gather(SharedAddress line, SharedAddress step, int pitch,
                                    int remaining, bool conjugated) {
    if constexpr (is_packed) {
      // Any order of k gives the same sum, and this one has the fewest bank conflicts.
      std::uint32_t low = 0;
      std::uint32_t high = 0;
      if (ptx::lane_member() < remaining) low = element_at<std::uint16_t>(line + step);
      if (ptx::lane_member() + 4 < remaining)
        high = element_at<std::uint16_t>(line + pinned(step + 4 * pitch));
      return __byte_perm(low, high, 0x5410);
    } else {
      const T element = ptx::lane_member() < remaining ? element_at<T>(line + step) : T{0};
      return static_cast<Fragment>(conjugated_if(conjugated, element));
    }
  }
};

}  // namespace cliffless::cuda
