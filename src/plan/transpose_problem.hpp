// A transposition in the one form that planners and back ends see.
#pragma once

#include <cstdint>
#include <string>

#include "plan/problem.hpp"

namespace cliffless {

/// out(i, j) = in(i, j): the transposition is in the strides. i runs along the output's denser
/// direction, so the output has `lines` lines of `length` elements. No size is 0.
struct TransposeProblem {
  int element_bytes = 0;
  std::int64_t length = 0;
  std::int64_t lines = 0;
  Batch batch = {};
  Operand in = {}, out = {};
  bool in_place = false;  ///< in(i, j) is out(j, i)
};

inline std::string describe(const TransposeProblem& problem) {
  return std::to_string(problem.length) + "x" + std::to_string(problem.lines) + " of " +
         std::to_string(problem.element_bytes) +
         " bytes batch=" + std::to_string(problem.batch.total) +
         (problem.in_place ? " in place" : "");
}

}  // namespace cliffless
