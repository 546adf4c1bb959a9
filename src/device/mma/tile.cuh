// What the GEMM kernels share: a tile of c in registers, and the way it is written out.
#pragma once

#include <type_traits>

#include "device/epilogue.cuh"
#include "device/mma/aligned_tile.cuh"
#include "device/mma/fma_tile.cuh"
#include "device/mma/shapes.hpp"
#include "device/mma/tensor_tile.cuh"

namespace cliffless::cuda {

template <class T, plan::Tile shape>
using RegisterTile = std::conditional_t<
    shape.unit == plan::Unit::fma, FmaTile<T, shape.rows, shape.cols>,
    std::conditional_t<shape.unit == plan::Unit::tensor, TensorTile<T, shape.rows, shape.cols>,
                       AlignedTile<T, shape.rows, shape.cols>>>;

/// Updates the tile's elements of c that lie within m×n. Distances are in bytes, and `c` may be in
/// shared or in global memory.
template <class T, class Tile, class Address, class Distance>
  requires(Tile::rows > 0)  // aligned tiles have blocks instead, and a write_tile of their own
__device__ inline void write_tile(const Tile& tile, Address c, Distance row_step, Distance col_step,
                                  int m, int n, Epilogue<T> epilogue) {
  epilogue.unswitch([&](auto finish) {
#pragma unroll
    for (int j = 0; j < Tile::cols; ++j) {
      const Address column = pinned(c + tile.col(j) * col_step);
#pragma unroll
      for (int i = 0; i < Tile::rows; ++i) {
        T& element = element_at<T>(column + tile.row(i) * row_step);
        const auto scaled = epilogue.scale(static_cast<Accumulator<T>>(tile.sum[i][j]));
        if (tile.row(i) < m && tile.col(j) < n) element = finish(scaled, element);
      }
    }
  });
}

}  // namespace cliffless::cuda
