// A warp's finished sums, as tensor cores leave them: lane 4g + t holds rows 8i + g, and columns
// 8j + 2t and the next.
#pragma once

#include "device/element.cuh"
#include "device/epilogue.cuh"
#include "device/ptx/mma.cuh"

namespace cliffless::cuda {

/// Some rows, or some columns, of a block tile.
struct Range {
  int first, count;
};

/// A Fragment (device/epilogue.cuh) of a block tile whose rows are contiguous, `pitch` bytes apart.
template <class T, int most_rows, int most_cols, class Address>
struct WarpFragment {
  __device__ int row(int i) const { return first_row + ptx::lane_group() + 8 * i; }
  __device__ int col(int j) const { return first_col + 2 * ptx::lane_member() + j / 2 * 8 + j % 2; }

  template <class C, class Visit>
  __device__ void for_each(const Visit& visit) {
    // Groups of this many columns that lie inside the block tile need no bounds checks.
    constexpr int group = most_cols < 32 ? most_cols : 32;
    const Address start = rematerialized(block_tile) + row(0) * pitch + col(0) * int{sizeof(C)};
#pragma unroll
    for (int i = 0; i < most_rows / 8; ++i) {
      if (row(i) >= rows) break;
      C* elements = &element_at<C>(pinned(start + 8 * i * pitch));
      const int left = cols - col(0);
#pragma unroll
      for (int first = 0; first < most_cols; first += group) {
        const auto visit_group = [&](bool is_whole) {
#pragma unroll
          for (int j = first / 4; j < (first + group) / 4; ++j) {
            const int at = j / 2 * 8 + j % 2;
            if (is_whole || at < left) visit(values[i][j], elements[at]);
          }
        };
        if (first + group <= cols - first_col) {
          visit_group(true);
        } else if (first < cols - first_col) {
          visit_group(false);
        }
      }
    }
  }

  Address block_tile;
  int pitch;
  int first_row, first_col;
  int rows, cols;
  Accumulator<T> (&values)[most_rows / 8][most_cols / 4];
};

template <class T, int most_rows, int most_cols>
class WarpSums {
 public:
  /// `sum_at` gives a lane's sum in its i-th row and j-th column.
  template <class SumAt>
  __device__ WarpSums(Range rows, Range cols, const SumAt& sum_at) : rows_(rows), cols_(cols) {
    for_each_value(values_, [&](auto& value, int i, int j) {
      value = static_cast<Accumulator<T>>(sum_at(i, j));
    });
  }

  /// As a part of a block tile of m×n.
  template <class Address>
  __device__ WarpFragment<T, most_rows, most_cols, Address> in(Address block_tile, int pitch, int m,
                                                               int n) {
    return {block_tile,
            pitch,
            rows_.first,
            cols_.first,
            min(rows_.first + rows_.count, m),
            min(cols_.first + cols_.count, n),
            values_};
  }

 private:
  Range rows_, cols_;
  Accumulator<T> values_[most_rows / 8][most_cols / 4];
};

}  // namespace cliffless::cuda
