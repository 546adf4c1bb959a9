// One warp's part of a block tile of c, with a constant number of MMAs down and across. Lane 4g + t
// holds rows 8i + g, and columns 8j + 2t and the next.
#pragma once

#include "device/epilogue.cuh"
#include "device/ptx/mma.cuh"
#include "gemm/persistent/panel.cuh"

namespace cliffless::cuda {

/// Enough of a Fragment (device/epilogue.cuh) to scale, add and store. Shared memory has room for
/// the rows past c's last, so only the last MMA's columns need a test.
template <class T, int rows, int cols>
struct RoundedSums {
  template <class C, class Visit>
  __device__ void for_each(const Visit& visit) {
    for_each_value(values, [&](T& value, int i, int j) {
      const int col = j / 2 * 8 + j % 2;
      if (j < cols - 2 || col < cols_left)
        visit(value, element_at<C>(origin + own + 8 * i * pitch + col * int{sizeof(C)}));
    });
  }

  int own, pitch;  ///< in bytes from the origin to this lane's first, and between rows
  int cols_left;
  SharedAddress origin = 0;  ///< of the block tile
  T values[rows][cols];
};

template <class T, int row_mmas, int col_mmas>
class PersistentWarpTile {
 public:
  __device__ PersistentWarpTile(const plan::PersistentPlan& plan, int first_row, int first_col)
      : plan_(plan),
        first_row_(first_row),
        first_col_(first_col),
        a_(own_place(first_row)),
        b_(own_place(plan.rows + first_col)) {}

  /// For one MMA's depth, which lies so far into a stage.
  __device__ __forceinline__ void add_products(SharedAddress at) {
    const auto element = [at](SharedAddress first, int row) {
      return static_cast<double>(element_at<T>(at + first + row * Layout::pitch));
    };
    double a[rows];
#pragma unroll
    for (int i = 0; i < rows; ++i) a[i] = element(a_, 8 * i);
#pragma unroll
    for (int j = 0; j < cols; j += 2) {
      const double b = element(b_, 4 * j);
#pragma unroll
      for (int i = 0; i < rows; i += 2) {
        ptx::mma_f64(sums_[i][j], sums_[i][j + 1], sums_[i + 1][j], sums_[i + 1][j + 1], a[i],
                     a[i + 1], b);
      }
    }
  }

  __device__ __forceinline__ auto rounded(int block_tile_cols) const {
    const int pitch = plan_.c.row_pitch;
    const int col = first_col_ + 2 * ptx::lane_member();
    RoundedSums<T, rows, cols> result{
        (first_row_ + ptx::lane_group()) * pitch + col * Layout::bytes, pitch,
        block_tile_cols - col};
    for_each_value(result.values,
                   [&](T& value, int i, int j) { value = static_cast<T>(sums_[i][j]); });
    return result;
  }

 private:
  using Layout = PanelLayout<T>;
  static constexpr int rows = 2 * row_mmas, cols = 2 * col_mmas;  ///< of a lane

  __device__ static SharedAddress own_place(int first_line) {
    return pinned(static_cast<SharedAddress>(
        Layout::place(first_line + ptx::lane_group(), ptx::lane_member())));
  }

  const plan::PersistentPlan& plan_;
  int first_row_, first_col_;
  SharedAddress a_, b_;  ///< from the start of a stage
  double sums_[rows][cols] = {};
};

}  // namespace cliffless::cuda
