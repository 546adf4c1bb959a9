#include "cpu/lookahead.hpp"

#include <algorithm>
#include <utility>

#include "cpu/layout.hpp"
#include "gemm/problem.hpp"
#include "support/arithmetic.hpp"

namespace cliffless::cpu {

Lookahead::Lookahead(const Matrices& layout, std::int64_t rows, std::int64_t cols,
                     int element_bytes)
    : layout_(layout), element_bytes_(element_bytes) {
  if (layout.step == 0) return;
  if (rows_are_denser(layout, rows, cols)) {
    std::swap(rows, cols);
    std::swap(layout_.row_stride, layout_.col_stride);
  }
  // Fetching wide gaps along with the data would cost more than it saves.
  const auto is_dense = [&](std::int64_t span, std::int64_t used) {
    return span <= 2 * used + line_bytes / element_bytes;
  };
  Reach column;
  column.extend(rows, layout_.row_stride);
  Reach matrix = column;
  matrix.extend(cols, layout_.col_stride);

  const bool whole = is_dense(matrix.highest - matrix.lowest, rows * cols);
  if (!whole && !is_dense(column.highest - column.lowest, rows)) return;
  const Reach& piece = whole ? matrix : column;
  pieces_ = whole ? 1 : cols;
  piece_start_ = piece.lowest * element_bytes;
  piece_size_ = (piece.highest - piece.lowest + 1) * element_bytes;
  piece_stride_ = layout_.col_stride * element_bytes;
  matrices_adjoin_ = !layout.indirect && layout.step > 0 && is_dense(layout.step, rows * cols);
}

Fetch Lookahead::start(const void* data, std::int64_t count, std::int64_t turns) {
  if (pieces_ == 0 || count == 0) return {};
  if (pieces_ == 1 && !is_scattered(count)) {
    const std::int64_t bytes = (count - 1) * layout_.step * element_bytes_ + piece_size_;
    return {address(data, 0), static_cast<std::uintptr_t>(ceil_div(bytes, turns))};
  }
  if (pieces_ == 1 && turns >= count) {
    starts_.resize(count);
    std::uintptr_t lead = 0;
    for (std::int64_t index = 0; index < count; ++index) {
      const std::uintptr_t start = address(data, index);
      starts_[index] = start - start % line_bytes;
      lead = std::max(lead, start % line_bytes);
    }
    return {0, ceil_div(lead + piece_size_, turns / count), starts_.data()};
  }
  for (std::int64_t index = 0; index < count; ++index) {
    std::uintptr_t piece = address(data, index);
    for (std::int64_t i = 0; i < pieces_; ++i, piece += piece_stride_) {
      prefetch<Cache::second_level>(piece, piece_size_ + piece % line_bytes);
    }
  }
  return {};
}

/// The lowest address of a matrix's first piece.
std::uintptr_t Lookahead::address(const void* data, std::int64_t index) const {
  const std::int64_t offset = index * layout_.step;
  const char* matrix = layout_.indirect ? static_cast<const char* const*>(data)[offset]
                                        : static_cast<const char*>(data) + offset * element_bytes_;
  return reinterpret_cast<std::uintptr_t>(matrix + piece_start_);
}

}  // namespace cliffless::cpu
