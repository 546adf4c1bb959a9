// A warp's finished sums, as tensor cores leave them: lane 4g + t holds rows 8i + g, and columns
// 8j + 2t and the next.
#pragma once

#include "cuda/tiles/element.cuh"

namespace cliffless::cuda {

/// Some rows, or some columns, of a box.
struct Range {
  int first, count;
};

/// `SumAt` gives a lane's sum in its i-th row and j-th column.
template <int most_rows, int most_cols, class SumAt>
struct WarpSums {
  Range own_rows, own_cols;
  SumAt sum_at;

  /// c = alpha·sum + beta·c within m×n, where c's rows are contiguous. With beta = 0, c is not
  /// read.
  template <class Element, class Address, class Scalar>
  __device__ void write(Address c, int row_pitch, int m, int n, Scalar alpha, Scalar beta) const {
    constexpr int bytes = sizeof(Element);
    const int first_row = static_cast<int>(threadIdx.x % 32 / 4);
    const int first_col = static_cast<int>(threadIdx.x % 4 * 2);
    const int rows = min(own_rows.count, m - own_rows.first) - first_row;
    const int cols = min(own_cols.count, n - own_cols.first) - first_col;
    c += (own_rows.first + first_row) * row_pitch + (own_cols.first + first_col) * bytes;
    const auto update_each = [&](auto updated) {
#pragma unroll
      for (int i = 0; i < most_rows / 8; ++i) {
        if (8 * i >= rows) break;
        const Address row = pinned(c + 8 * i * row_pitch);
#pragma unroll
        for (int j = 0; j < most_cols / 4; ++j) {
          const int col = j / 2 * 8 + j % 2;
          Element& element = (&element_at<Element>(row))[col];
          const Scalar product = alpha * sum_at(i, j);
          if (col < cols) element = static_cast<Element>(updated(product, element));
        }
      }
    };
    if (beta == 0) {
      update_each([](Scalar product, const Element&) { return product; });
    } else {
      update_each([beta](Scalar product, const Element& old) {
        return fma(beta, static_cast<Scalar>(old), product);
      });
    }
  }
};

template <int most_rows, int most_cols, class SumAt>
__device__ inline auto warp_sums(Range rows, Range cols, const SumAt& sum_at) {
  return WarpSums<most_rows, most_cols, SumAt>{rows, cols, sum_at};
}

}  // namespace cliffless::cuda
