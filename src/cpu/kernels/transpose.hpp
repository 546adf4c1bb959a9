// Copies a, whose rows are contiguous, to c, whose columns are. Both are m×n, with m and n at
// least 2.
//
// Only whole vectors are stored. So if a column is shorter than a vector, c must be scratch
// memory: its column stride is m rounded up to a power of two, and up to `lanes` columns after it
// are overwritten.
#pragma once

#include <cstdint>
#include <type_traits>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/simd.hpp"

namespace cliffless::cpu {

/// Turns Rows vectors that hold a row each into the same elements, column after column.
template <class S, int Rows>
[[gnu::always_inline]] inline void interleave(typename S::Vector (&vectors)[Rows]) {
#pragma GCC unroll 4
  for (int merged = 1; merged < Rows; merged *= 2) {
    typename S::Vector zipped[Rows];
#pragma GCC unroll 8
    for (int i = 0; i < Rows / 2; ++i) {
      zipped[2 * i] = zip<S, 0>(vectors[i], vectors[i + Rows / 2]);
      zipped[2 * i + 1] = zip<S, 1>(vectors[i], vectors[i + Rows / 2]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < Rows; ++i) vectors[i] = zipped[i];
  }
}

/// Works in blocks of Rows×Cols. The compiler drops the shuffles of columns past Cols.
template <class S, int Rows, int Cols>
[[gnu::flatten]] void transpose_blocks(const Job& job) {
  using Real = S::Real;
  using Vector = S::Vector;
  constexpr std::integral_constant<int, Cols> wide;
  constexpr std::integral_constant<int, (Cols + 3) / 4> narrow;
  const std::int64_t m = job.m;
  const std::int64_t n = job.n;
  const std::int64_t row_stride = job.a.row_stride;
  const std::int64_t col_stride = job.c.col_stride;

  const auto move_block = [&]<int Width>(std::integral_constant<int, Width>, const Real* a, Real* c,
                                         std::int64_t cols, auto... mask) {
    constexpr int filled = (Rows * Width + S::lanes - 1) / S::lanes;
    Vector vectors[Rows];
#pragma GCC unroll 16
    for (int r = 0; r < Rows; ++r) {
      vectors[r] = r <= Rows / 2 || r < m ? S::load(a + r * row_stride, mask...) : Vector{};
    }
    interleave<S>(vectors);
#pragma GCC unroll 16
    for (int v = 0; v < filled; ++v) {
      if (Rows < S::lanes) {
        S::store(c + v * S::lanes, vectors[v]);
      } else if (v < cols) {
        S::store(c + v * col_stride, vectors[v]);
      }
    }
  };

  for (std::int64_t product = 0; product < job.count; ++product) {
    for (std::int64_t row = 0; row < m; row += Rows) {
      // The last block moves up, and overlaps the one before it.
      const std::int64_t i = row > 0 && row + Rows > m ? m - Rows : row;
      const Real* a = job.a.at<Real>(product) + i * row_stride;
      Real* c = job.c.at<Real>(product) + i;
      for (std::int64_t j = 0; j < n; j += Cols) {
        if (Rows * Cols >= 4 * S::lanes) tick<S>(job);
        if (Cols == S::lanes && j + Cols <= n) {
          move_block(wide, a + j, c + j * col_stride, Cols);
        } else if (Cols == S::lanes && n - j <= narrow) {
          move_block(narrow, a + j, c + j * col_stride, n - j, at_most<S>(n - j));
        } else {
          move_block(wide, a + j, c + j * col_stride, n - j, at_most<S>(n - j));
        }
      }
    }
  }
}

/// Picks the smallest block that covers the matrix, or else the largest.
template <class S, int Rows = S::lanes, int Cols = S::lanes>
void transpose(const Job& job) {
  if constexpr (Rows > 2) {
    if (job.m <= Rows / 2) return transpose<S, Rows / 2, Cols>(job);
  }
  if constexpr (Cols > 2) {
    if (job.n <= Cols / 2) return transpose<S, Rows, Cols / 2>(job);
  }
  transpose_blocks<S, Rows, Cols>(job);
}

}  // namespace cliffless::cpu
