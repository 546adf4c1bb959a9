// The order in which blocks take the block tiles of c.
#pragma once

#include "device/copy/block_tile.cuh"
#include "device/radix.cuh"

namespace cliffless::cuda {

/// A block tile, or one split of its k.
struct Task {
  unsigned matrix;
  int k_split;
  std::int64_t row, col;
  int rows, cols;
};

/// Block tiles that share panels run together. They cross c's shorter side first, so that the
/// larger operand comes from memory once.
class Tasks {
 public:
  Tasks(const GemmProblem& problem, int rows, int cols, int k_splits)
      : m_(problem.m),
        n_(problem.n),
        rows_(rows),
        cols_(cols),
        count_(ceil_div(m_, rows) * ceil_div(n_, cols) * k_splits * problem.batch.total),
        is_wide_(n_ > m_),
        across_(is_wide_ ? ceil_div(m_, rows) : ceil_div(n_, cols)),
        along_(is_wide_ ? ceil_div(n_, cols) : ceil_div(m_, rows)),
        k_splits_(k_splits) {}

  CLIFFLESS_HOST_DEVICE unsigned count() const { return count_; }

  __device__ Task at(unsigned index) const {
    const unsigned across = across_.take(index);
    const unsigned along = along_.take(index);
    const auto k_split = static_cast<int>(k_splits_.take(index));
    const std::int64_t row = std::int64_t{is_wide_ ? across : along} * rows_;
    const std::int64_t col = std::int64_t{is_wide_ ? along : across} * cols_;
    return {index, k_split, row, col, clipped(m_ - row, rows_), clipped(n_ - col, cols_)};
  }

 private:
  std::int64_t m_, n_;
  int rows_, cols_;
  unsigned count_;
  bool is_wide_;
  Radix across_, along_, k_splits_;
};

}  // namespace cliffless::cuda
