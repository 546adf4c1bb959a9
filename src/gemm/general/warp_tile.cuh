// One warp's part of a block tile of c. Its size is known only at run time, so that the warps can
// share any block tile evenly: each size has its own inner loop, over the same registers.
#pragma once

#include <type_traits>

#include "device/element.cuh"
#include "device/ptx/mma.cuh"
#include "gemm/general/plan.hpp"
#include "gemm/general/warp_extent.hpp"
#include "gemm/general/warp_sums.cuh"

namespace cliffless::cuda {

/// A lane's place in a panel.
struct Cursor {
  __device__ SharedAddress down(int rows) const { return at + rows * side_pitch; }
  template <class T>
  __device__ T element(int row) const {
    return conjugated_if(conjugated, element_at<T>(down(row)));
  }
  __device__ void advance(int depth) { at += depth * depth_pitch; }

  SharedAddress at;
  int side_pitch, depth_pitch;
  bool conjugated;
};

/// Lane 4g + t holds rows 8i + g, and columns 8j + 2t and the next.
template <class T, plan::Tile shape>
class WarpTile {
 public:
  __device__ WarpTile(WarpExtent rows, WarpExtent cols) : rows_(rows), cols_(cols) {}

  /// Where in a's panel this lane starts. `misalignment_of` takes a line's index.
  template <class Misalignment>
  __device__ SharedAddress start_in_a(const plan::Panel& a,
                                      const Misalignment& misalignment_of) const {
    const auto lane = static_cast<int>(threadIdx.x);
    if constexpr (loads_blocks) return block_line(a, rows_.first + (lane & 8), lane / 2 & 8);
    return own_element(a, rows_.first, ptx::lane_group(), misalignment_of);
  }

  template <class Misalignment>
  __device__ SharedAddress start_in_b(const plan::Panel& b,
                                      const Misalignment& misalignment_of) const {
    const auto lane = static_cast<int>(threadIdx.x);
    if constexpr (loads_blocks) return block_line(b, cols_.first + (lane / 2 & 8), lane & 8);
    return own_element(b, cols_.first,
                       has_tensor_cores ? ptx::lane_group() : 2 * ptx::lane_member(),
                       misalignment_of);
  }

  /// Adds a · bᵀ, which have zeros from `depth` to a whole MMA's depth.
  __device__ void accumulate(Cursor a, Cursor b, int depth) {
    with_constant<shape.rows / mma_shape.rows>(rows_.mmas, [&](auto row_mmas) {
      with_constant<shape.cols / mma_shape.cols>(cols_.mmas, [&](auto col_mmas) {
        constexpr int rows = decltype(row_mmas)::value * mma_shape.rows;
        constexpr int cols = decltype(col_mmas)::value * mma_shape.cols;
        if constexpr (loads_blocks) {
          add_packed<rows, cols>(a, b, depth);
        } else if constexpr (has_tensor_cores) {
          add_in_f64<rows, cols>(a, b, depth);
        } else {
          add_by_fmas<rows, cols>(a, b, depth);
        }
      });
    });
  }

  __device__ auto sums() const {
    return WarpSums<T, shape.rows, shape.cols>({rows_.first, rows_.mmas * mma_shape.rows},
                                               {cols_.first, cols_.mmas * mma_shape.cols},
                                               [this](int i, int j) { return sum_[i][j]; });
  }

 private:
  static constexpr plan::MmaShape mma_shape = plan::mma_shape_of(sizeof(T));
  static constexpr bool has_tensor_cores = shape.unit == plan::Unit::tensor;
  static constexpr bool loads_blocks = has_tensor_cores && mma_for<T> == Mma::packed_16;
  using Sum = std::conditional_t<has_tensor_cores, MmaAccumulator<T>, Accumulator<T>>;

  /// For `ldmatrix`: a line of the block of 8×8 at this row and depth.
  __device__ static SharedAddress block_line(const plan::Panel& x, int row, int depth) {
    return row * x.side_pitch + depth * x.depth_pitch + threadIdx.x % 8 * x.pitch;
  }

  /// A lane's later elements are 8 rows or 4 of k further, and so have the same misalignment.
  template <class Misalignment>
  __device__ static SharedAddress own_element(const plan::Panel& x, int first, int row,
                                              const Misalignment& misalignment_of) {
    if constexpr (!has_tensor_cores) return (first + row) * x.side_pitch;
    return (first + row) * x.side_pitch + ptx::lane_member() * x.depth_pitch +
           misalignment_of(x.lines_follow_k ? row : ptx::lane_member());
  }

  __device__ static ptx::Blocks<4> load_blocks(Cursor x, int row) {
    return x.depth_pitch == sizeof(T) ? ptx::load_blocks<4, false>(x.down(row))
                                      : ptx::load_blocks<4, true>(x.down(row));
  }

  template <int rows, int cols>
  __device__ void add_packed(Cursor a, Cursor b, int depth) {
#pragma unroll 1
    for (; depth > 0; depth -= 16, a.advance(16), b.advance(16)) {
      ptx::Blocks<4> b_blocks[cols / 16];
      ptx::Blocks<4> a_blocks[rows / 16];
#pragma unroll
      for (int j = 0; j < cols / 16; ++j) b_blocks[j] = load_blocks(b, 16 * j);
#pragma unroll
      for (int i = 0; i < rows / 16; ++i) a_blocks[i] = load_blocks(a, 16 * i);
#pragma unroll
      for (int i = 0; i < rows / 8; i += 2) {
#pragma unroll
        for (int j = 0; j < cols / 4; j += 2) {
          ptx::mma_m16n8k16<T>(sum_[i][j], sum_[i][j + 1], sum_[i + 1][j], sum_[i + 1][j + 1],
                               a_blocks[i / 2].words, b_blocks[j / 4].words[j % 4],
                               b_blocks[j / 4].words[j % 4 + 1]);
        }
      }
    }
  }

  template <int count>
  __device__ static void load_every_eighth(T (&values)[count], Cursor x) {
#pragma unroll
    for (int i = 0; i < count; ++i) values[i] = x.element<T>(8 * i);
  }

  /// Elements are loaded one MMA ahead, since few warps fit to cover for each other.
  template <int rows, int cols>
  __device__ void add_in_f64(Cursor a, Cursor b, int depth) {
    T a_next[rows / 8];
    T b_next[cols / 8];
    load_every_eighth(a_next, a);
    load_every_eighth(b_next, b);
#pragma unroll 1
    for (; depth > 0; depth -= 4) {
      Sum a_values[rows / 8];
#pragma unroll
      for (int i = 0; i < rows / 8; ++i) a_values[i] = static_cast<Sum>(a_next[i]);
      const int ahead = depth > 4 ? 4 : 0;
      a.advance(ahead);
      b.advance(ahead);
      load_every_eighth(a_next, a);
#pragma unroll
      for (int j = 0; j < cols / 4; j += 2) {
        const auto b_value = static_cast<Sum>(b_next[j / 2]);
#pragma unroll
        for (int i = 0; i < rows / 8; i += 2) {
          ptx::mma_f64(sum_[i][j], sum_[i][j + 1], sum_[i + 1][j], sum_[i + 1][j + 1], a_values[i],
                       a_values[i + 1], b_value);
        }
        b_next[j / 2] = b.element<T>(4 * j);
      }
    }
  }

  template <int rows, int cols>
  __device__ void add_by_fmas(Cursor a, Cursor b, int depth) {
#pragma unroll 1
    for (; depth > 0; --depth, a.advance(1), b.advance(1)) {
      T a_values[rows / 8];
      load_every_eighth(a_values, a);
#pragma unroll
      for (int j = 0; j < cols / 4; ++j) {
        const Sum b_value = b.element<T>(j / 2 * 8 + j % 2);
#pragma unroll
        for (int i = 0; i < rows / 8; ++i)
          sum_[i][j] = fma(static_cast<Sum>(a_values[i]), b_value, sum_[i][j]);
      }
    }
  }

  WarpExtent rows_, cols_;
  Sum sum_[shape.rows / 8][shape.cols / 4] = {};
};

}  // namespace cliffless::cuda
