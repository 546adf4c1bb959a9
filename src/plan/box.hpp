// A box is a rectangle of a large matrix that a block holds in shared memory. Each byte keeps its
// address modulo 16 there, so that it moves in aligned chunks whatever the matrix's alignment.
#pragma once

#include <array>
#include <cstdint>

#include "plan/problem.hpp"
#include "plan/staging.hpp"
#include "plan/tile.hpp"
#include "support/divisor.hpp"

namespace cliffless::plan {

struct Box {
  enum class Copy {
    span,      ///< as one line, since it is one range in global memory
    lines,     ///< each in chunks
    elements,  ///< one at a time
  };

  Copy copy = Copy::elements;
  bool lines_are_rows = false;

  // All distances are in bytes. Pitches are in shared memory, and strides in global memory.
  int bytes = 0;  ///< the room that the box takes
  int row_pitch = 0, col_pitch = 0, line_pitch = 0;
  std::int64_t row_stride = 0, col_stride = 0, line_stride = 0, element_stride = 0;
  Reach reach = {};  ///< see reach_of

  // The block's threads form a grid, of chunks by lines, which moves over the box.
  Divisor chunks_at_once = {};
  int lines_at_once = 1;
  int pass_pitch = 0;  ///< of that many lines
  std::int64_t pass_stride = 0;
};

struct Extent {
  std::int64_t rows, cols;
};

/// The elements that a warp's lanes use at once.
using LanePattern = std::array<Extent, warp_size>;

/// Whether the elements of a row lie closer than those of a column.
bool has_dense_rows(const Operand& operand, Extent matrix);

/// Lays out boxes of up to `box` elements with the fewest bank conflicts for `lanes`.
Box lay_out_box(const GemmProblem& problem, const Operand& operand, Extent matrix, Extent box,
                const LanePattern& lanes, int threads);

}  // namespace cliffless::plan
