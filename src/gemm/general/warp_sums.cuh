// A warp's finished sums, as tensor cores leave them: lane 4g + t holds rows 8i + g, and columns
// 8j + 2t and the next.
#pragma once

#include "device/element.cuh"
#include "device/epilogue.cuh"

namespace cliffless::cuda {

/// Some rows, or some columns, of a block tile.
struct Range {
  int first, count;
};

template <class T, int most_rows, int most_cols>
class WarpSums {
 public:
  using Scalar = Accumulator<T>;

  /// `sum_at` gives a lane's sum in its i-th row and j-th column.
  template <class SumAt>
  __device__ WarpSums(Range rows, Range cols, const SumAt& sum_at) : rows_(rows), cols_(cols) {
#pragma unroll
    for (int i = 0; i < most_rows / 8; ++i) {
#pragma unroll
      for (int j = 0; j < most_cols / 4; ++j) sums_[i][j] = static_cast<Scalar>(sum_at(i, j));
    }
  }

  /// Leaves out what lies outside a block tile of m×n.
  __device__ void clip(int m, int n) {
    rows_.count = min(rows_.count, m - rows_.first);
    cols_.count = min(cols_.count, n - cols_.first);
  }

  __device__ void scale(Epilogue<T> epilogue) {
#pragma unroll
    for (auto& row : sums_) {
#pragma unroll
      for (Scalar& sum : row) sum = epilogue.scale(sum);
    }
  }

  // The rows of these block tiles are contiguous.

  __device__ void add_c(Epilogue<T> epilogue, SharedAddress block_tile, int pitch) {
    for_each<T>(block_tile, pitch,
                [epilogue](Scalar& sum, const T& old) { sum = epilogue.add_c(sum, old); });
  }

  __device__ void write(Epilogue<T> epilogue, SharedAddress block_tile, int pitch) {
    for_each<T>(block_tile, pitch,
                [epilogue](Scalar sum, T& element) { element = epilogue.output(sum); });
  }

  __device__ void write_partial(GlobalAddress block_tile, int pitch) {
    for_each<Scalar>(block_tile, pitch, [](Scalar sum, Scalar& element) { element = sum; });
  }

 private:
  template <class Element, class Address, class Visit>
  __device__ void for_each(Address block_tile, int pitch, const Visit& visit) {
    const int row = static_cast<int>(threadIdx.x % 32 / 4);
    const int col = static_cast<int>(threadIdx.x % 4 * 2);
    block_tile += (rows_.first + row) * pitch + (cols_.first + col) * int{sizeof(Element)};
#pragma unroll
    for (int i = 0; i < most_rows / 8; ++i) {
      if (row + 8 * i >= rows_.count) break;
      Element* elements = &element_at<Element>(pinned(block_tile + 8 * i * pitch));
      const int left = cols_.count - col;
#pragma unroll
      for (int first = 0; first < most_cols; first += unchecked_cols) {
        const auto visit_cols = [&](bool is_whole) {
#pragma unroll
          for (int j = first / 4; j < (first + unchecked_cols) / 4; ++j) {
            const int at = j / 2 * 8 + j % 2;
            if (is_whole || at < left) visit(sums_[i][j], elements[at]);
          }
        };
        if (first + unchecked_cols <= cols_.count) {
          visit_cols(true);
        } else if (first < cols_.count) {
          visit_cols(false);
        }
      }
    }
  }

  /// Groups of this many columns that lie inside the block tile need no bounds checks.
  static constexpr int unchecked_cols = most_cols < 32 ? most_cols : 32;

  Range rows_, cols_;
  Scalar sums_[most_rows / 8][most_cols / 4];
};

}  // namespace cliffless::cuda
