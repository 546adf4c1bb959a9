// Decides what to prefetch of one operand. Without that, a core waits for memory at every page
// and between the phases of a recipe, and gets a fraction of the bandwidth that it could.
#pragma once

#include <cstdint>

#include "cpu/kernels/kernels.hpp"

namespace cliffless::cpu {

class Lookahead {
 public:
  Lookahead(const Matrices& layout, std::int64_t rows, std::int64_t cols, int element_bytes);

  /// A stream that covers `count` matrices in `ticks` ticks. If they do not lie in one piece, they
  /// are fetched right now and the stream is empty.
  [[nodiscard]] Prefetcher::Stream start(const void* data, std::int64_t count,
                                         std::int64_t ticks) const;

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
};

}  // namespace cliffless::cpu
