// The one building block of a group's blocked algorithms. A lane keeps `width` neighbouring
// elements of a few rows in registers. What multiplies them is the same for the whole group, so it
// is broadcast from shared memory, and each load serves several FMAs.
#pragma once

#include <algorithm>

#include "linalg/group.hpp"
#include "linalg/scalars.hpp"
#include "linalg/small_matrix.hpp"

namespace cliffless::linalg {

/// A product has its left factor first either way, so that two equal rows are rounded alike.
template <int rows, int width, class T, bool is_transposed = false>
struct Tile {
  /// Takes the columns from `first` on, of the lane's share of the rows from `top` to before `end`.
  template <class Warp>
  CLIFFLESS_DEVICE Tile(const Group<Warp>& group, Matrix<T> of, int top, int end, int first_column)
      : matrix(of), first(first_column) {
    CLIFFLESS_UNROLLED
    for (int r = 0; r < rows; ++r) {
      const int own = top + group.rank + r * group.size;
      row[r] = own < end ? own : -1;
      source[r] = matrix.from(std::min(own, end - 1), 0);
      CLIFFLESS_UNROLLED
      for (int c = 0; c < width; ++c) x[r][c] = source[r](0, first + c);
    }
  }

  /// Subtracts column·across(c) from each column c from `from` on.
  template <class Across>
  CLIFFLESS_DEVICE void subtract(const T (&column)[rows], int from, const Across& across) {
    CLIFFLESS_UNROLLED
    for (int c = from; c < width; ++c) {
      const T factor = across(c);
      CLIFFLESS_UNROLLED
      for (int r = 0; r < rows; ++r) {
        x[r][c] = is_transposed ? minus_product(x[r][c], factor, column[r])
                                : minus_product(x[r][c], column[r], factor);
      }
    }
  }

  /// Does that with every column k before the tile, and across(k, c).
  template <class Across>
  CLIFFLESS_DEVICE void subtract_earlier_columns(const Across& across) {
    CLIFFLESS_UNROLLED_TWICE
    for (int k = 0; k < first; ++k) {
      T column[rows];
      CLIFFLESS_UNROLLED
      for (int r = 0; r < rows; ++r) column[r] = source[r](0, k);
      subtract(column, 0, [&](int c) { return across(k, c); });
    }
  }

  /// Of the lane that has the row. To the others it is of no use.
  [[nodiscard]] CLIFFLESS_DEVICE T element(int wanted_row, int c) const {
    T found = x[0][c];
    CLIFFLESS_UNROLLED
    for (int r = 1; r < rows; ++r) found = row[r] == wanted_row ? x[r][c] : found;
    return found;
  }

  CLIFFLESS_DEVICE void store(int columns) const {
    CLIFFLESS_UNROLLED
    for (int c = 0; c < width; ++c) {
      if (c == columns) break;
      CLIFFLESS_UNROLLED
      for (int r = 0; r < rows; ++r) {
        if (row[r] >= 0) matrix(row[r], first + c) = x[r][c];
      }
    }
  }

  Matrix<T> matrix;
  int first;
  T x[rows][width];
  int row[rows];  ///< or −1
  Matrix<T> source[rows];
};

/// Calls `work(first, count)` for each `width` of a side that exceeds it. The short piece comes
/// first, since it has nothing before it to subtract.
template <int width, class Work>
CLIFFLESS_DEVICE void for_each_panel(int side, const Work& work) {
  CLIFFLESS_ROLLED
  for (int first = 0, end = (side - 1) % width + 1; first < side; first = end, end += width)
    work(first, end - first);
}

}  // namespace cliffless::linalg
