// A description of one call to gemm, from which its data and its right answer follow.
#pragma once

#include <cstdint>
#include <ostream>
#include <vector>

#include "cliffless/gemm.hpp"

namespace cliffless::test {

/// Bits that stand for the axes of a view. Batch dimension d is `first_batch_axis << d`.
inline constexpr unsigned row_axis = 1;
inline constexpr unsigned col_axis = 2;
inline constexpr unsigned first_batch_axis = 4;
inline constexpr unsigned batch_axes = 15 * first_batch_axis;

/// How an operand departs from dense, aligned, column-major matrices that follow each other.
struct Layout {
  bool transposed = false;
  std::int64_t step = 1;           ///< between neighbours along the densest axis
  std::int64_t padding = 0;        ///< after each column, or each row if transposed
  std::int64_t batch_padding = 0;  ///< added to every batch stride, so that none merge
  std::int64_t misalignment = 0;   ///< elements past a 256-byte boundary
  bool interleaved = false;        ///< the batch is denser than the rows and columns
  bool batch_swapped = false;      ///< the last batch dimension is the densest
  unsigned reversed = 0;           ///< axes with a negative stride
  unsigned repeated = 0;           ///< axes with a stride of 0
  unsigned single = 0;             ///< batch axes with a count of 1, left out where they come last
  bool indirect = false;           ///< a shuffled pointer array
  int alignment = 0;               ///< promised for those pointers; with 0 theirs is mixed
};

enum class Values : std::uint8_t {
  exact,       ///< small integers: every order of summing gives the same result
  real,        ///< every bit of the significand in use
  non_finite,  ///< small integers with a few NaNs and infinities among them
};

/// What lies around an operand.
enum class Edge : std::uint8_t {
  guard_bands,
  ends_with_allocation,
  starts_with_allocation,
};

struct Coefficient {
  double value = 0;
  bool on_device = false;
};

/// With alpha = 0, a and b hold NaN. With beta = 0, c does.
struct GemmCase {
  Type type = Type::f32;
  std::int64_t m = 1;
  std::int64_t n = 1;
  std::int64_t k = 1;
  std::vector<std::int64_t> batch = {};
  Layout a = {};
  Layout b = {};
  Layout c = {};
  Coefficient alpha = {1};
  Coefficient beta = {0};
  Precision precision = Precision::plain;
  Values values = Values::exact;
  Edge edge = Edge::guard_bands;
  std::uint64_t seed = 0;
};

/// Prints the initialiser that makes the case again.
std::ostream& operator<<(std::ostream& out, const GemmCase& gemm_case);

}  // namespace cliffless::test
