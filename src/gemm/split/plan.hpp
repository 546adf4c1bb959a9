// Plans for Precision::split. Each row of a and each column of b, a "line", is scaled by a power of
// two, and each element split into two f16: high + low / 2¹¹. Three products on the tensor cores
// then stand for one in f32. docs/split.md has the reasoning.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "core/card.hpp"
#include "gemm/problem.hpp"

namespace cliffless::plan {

/// A block's share of c is a square. Two blocks, one above the other, share their lines of b.
inline constexpr int split_side = 128;
inline constexpr int split_pair_rows = 2 * split_side;

/// In each step along k, a line has this many high halves and then as many low ones.
inline constexpr int split_depth = 32;
inline constexpr int split_line_bytes = 4 * split_depth;

/// In a shorter sum, plain f32 rounds so seldom that the split would be the less accurate.
inline constexpr int shortest_split_sum = 256;

/// What the passes over a line find out.
struct LineFacts {
  std::uint32_t largest;      ///< the bits of the greatest magnitude
  std::uint32_t significant;  ///< elements that are not far below it
  std::uint32_t inexact;      ///< elements so far below it that the halves lose some of their bits
  std::int32_t shift;         ///< the power of two by which the line is scaled
};

/// a, or bᵀ. Offsets are into the scratch memory.
struct SplitOperand {
  int lines = 0;
  int strip_lines = 0;  ///< that take the same path: the rows or the columns of a pair of blocks
  int strips = 0;
  bool is_shared = false;  ///< by the whole batch
  std::size_t facts_at = 0, verdicts_at = 0, parts_at = 0;
};

struct SplitPlan {
  const char* obstacle = nullptr;  ///< why the product takes the default path; null if it does not
  SplitOperand a = {}, b = {};
  int steps = 0;
  int matrices_at_once = 0;       ///< a longer batch takes the scratch memory in turns
  std::size_t cleared_bytes = 0;  ///< at the start of the scratch memory
  std::size_t scratch_bytes = 0;
};

SplitPlan plan_split(const GemmProblem& problem, const Card& card, std::size_t scratch_bytes);

std::string describe(const SplitPlan& plan);

}  // namespace cliffless::plan
