// What changed between two runs of a benchmark.
#pragma once

#include <string>
#include <vector>

#include "report/result.hpp"

namespace cliffless::report {

/// The pointers lead into the two runs.
struct Change {
  const Result* before;  ///< null for a failing case that only the new run has
  const Result* after;
};

struct Comparison {
  std::vector<Change> failing;  ///< now, whether or not they did before
  std::vector<Change> mended;
  std::vector<Change> slower;  ///< the greatest change first, as in the next
  std::vector<Change> faster;
  std::vector<Change> same;
  std::size_t common = 0;
  std::size_t only_before = 0;
  std::size_t only_after = 0;

  [[nodiscard]] bool has_regressed() const { return !failing.empty() || !slower.empty(); }
};

/// A time is the same if it moved by less than `tolerance` plus the mean of the two spreads.
Comparison compare(const Run& before, const Run& after, double tolerance);

std::string comparison_text(const Comparison& all);

}  // namespace cliffless::report
