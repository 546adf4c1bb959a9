// What the GEMM kernels share: a tile of c in registers, and the way it is written out.
#pragma once

#include <type_traits>

#include "device/epilogue.cuh"
#include "device/mma/aligned_tile.cuh"
#include "device/mma/fma_tile.cuh"
#include "device/mma/shapes.hpp"
#include "device/mma/tensor_tile.cuh"
#include "device/ptx/mma.cuh"

namespace cliffless::cuda {

template <class T, plan::Tile shape>
using RegisterTile = std::conditional_t<
    shape.unit == plan::Unit::fma, FmaTile<T, shape.rows, shape.cols>,
    std::conditional_t<shape.unit == plan::Unit::tensor, TensorTile<T, shape.rows, shape.cols>,
                       AlignedTile<T, shape.rows, shape.cols>>>;

/// On Turing no plan has a tile for the f64 tensor cores, so its kernels can stay empty.
template <class T>
__device__ inline bool is_ever_planned(plan::Unit unit) {
  return unit == plan::Unit::fma || mma_for<T> != Mma::f64 || ptx::has_f64_mma;
}

/// A tile's sums as a Fragment (device/epilogue.cuh) of a c of `rows` by `cols`. Distances are in
/// bytes, and c may be in shared or in global memory.
template <class T, class Tile, class Address, class Distance>
struct TileFragment {
  __device__ int row(int i) const { return tile.row(i); }
  __device__ int col(int j) const { return tile.col(j); }

  /// From a thread's first element on, all distances are the same for the whole warp, and so take
  /// no registers.
  template <class C, class Visit>
  __device__ void for_each(const Visit& visit) {
    const Address first = rematerialized(c + row(0) * row_step + col(0) * col_step);
    const int rows_left = rematerialized(rows - row(0));
    const int cols_left = rematerialized(cols - col(0));
#pragma unroll
    for (int j = 0; j < Tile::cols; ++j) {
      const int across = col(j) - col(0);
      const Address column = pinned(first + across * col_step);
#pragma unroll
      for (int i = 0; i < Tile::rows; ++i) {
        const int down = row(i) - row(0);
        if (down < rows_left && across < cols_left)
          visit(values[i][j], element_at<C>(column + down * row_step));
      }
    }
  }

  const Tile& tile;
  Address c;
  Distance row_step, col_step;
  int rows, cols;
  Accumulator<T> values[Tile::rows][Tile::cols];
};

template <class T, class Tile, class Address, class Distance>
__device__ inline auto fragment_of(const Tile& tile, Address c, Distance row_step,
                                   Distance col_step, int m, int n) {
  TileFragment<T, Tile, Address, Distance> fragment{tile, c, row_step, col_step, m, n};
  for_each_value(fragment.values, [&](auto& value, int i, int j) {
    value = static_cast<Accumulator<T>>(tile.sum[i][j]);
  });
  return fragment;
}

/// Updates the tile's elements of c that lie within m×n of the corner, which is at `c`.
template <class T, class Tile>
  requires(Tile::rows > 0)  // aligned tiles have blocks instead, and a write_tile of their own
__device__ inline void write_tile(const Tile& tile, SharedMatrix c, int m, int n,
                                  const Epilogue<T>& epilogue, Corner corner = {}) {
  auto fragment = fragment_of<T>(tile, c.origin, c.row_pitch, c.col_pitch, m, n);
  epilogue.update_c(fragment, corner);
}

}  // namespace cliffless::cuda
