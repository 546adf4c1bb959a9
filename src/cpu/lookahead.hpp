// Decides what to prefetch of one operand. Without that, a core waits for memory at every page
// and between the phases of a recipe, and gets a fraction of the bandwidth that it could.
#pragma once

#include <cstdint>
#include <vector>

#include "cpu/kernels/kernels.hpp"

namespace cliffless::cpu {

class Lookahead {
 public:
  Lookahead(const Matrices& layout, std::int64_t rows, std::int64_t cols, int element_bytes);

  /// Whether `count` matrices are fetched one by one, each whole.
  [[nodiscard]] bool is_scattered(std::int64_t count) const {
    return pieces_ == 1 && !matrices_adjoin_ && count > 1;
  }

  /// A fetch that covers `count` matrices in `turns` turns, and is valid until the next call. What
  /// lies in more pieces than that is fetched right now instead.
  [[nodiscard]] Fetch start(const void* data, std::int64_t count, std::int64_t turns);

 private:
  [[nodiscard]] std::uintptr_t address(const void* data, std::int64_t index) const;

  Matrices layout_;
  int element_bytes_;
  // A matrix is fetched whole or line by line: in `pieces_` pieces. All distances are in bytes.
  std::int64_t pieces_ = 0;
  std::int64_t piece_start_ = 0;
  std::int64_t piece_size_ = 0;
  std::int64_t piece_stride_ = 0;
  bool matrices_adjoin_ = false;
  std::vector<std::uintptr_t> starts_;
};

}  // namespace cliffless::cpu
