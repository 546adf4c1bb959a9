// A permutation of axes in the one form that planners and back ends see.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "permute/problem.hpp"

namespace cliffless {

/// Strides are in bytes.
struct PermutedAxis {
  std::int64_t extent;
  std::int64_t in, out;
};

/// A copy between two layouts of one array of words. The axes are in the order of the output's
/// strides, which are positive. None has the extent 1, and no two could be merged.
struct PermuteProblem {
  int word_bytes = 1;  ///< the widest, up to 16, that all addresses allow
  const char* in = nullptr;
  char* out = nullptr;
  std::vector<PermutedAxis> axes = {};
  std::int64_t lowest = 0, end = 0;  ///< the span of the input, from `in`
  /// The same as matrices, if it is only a batch of transpositions.
  std::optional<TransposeProblem> transposition = {};

  [[nodiscard]] std::int64_t bytes() const {
    std::int64_t all = word_bytes;
    for (const PermutedAxis& axis : axes) all *= axis.extent;
    return all;
  }
};

inline std::string describe(const PermuteProblem& problem) {
  return std::to_string(problem.bytes()) + " bytes in " + std::to_string(problem.axes.size()) +
         " axes of words of " + std::to_string(problem.word_bytes);
}

}  // namespace cliffless
