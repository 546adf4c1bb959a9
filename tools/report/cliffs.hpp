// The cliffs among a run's results.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/grid.hpp"
#include "report/result.hpp"

namespace cliffless::report {

/// The pointers lead into the results.
struct Cliff {
  const Result* result;
  double depth;                       ///< by what factor it is too slow
  const Result* neighbour = nullptr;  ///< of a drop: one size differs by one, and nothing else
};

/// Each list has the deepest first.
struct Cliffs {
  std::vector<Cliff> inefficient;  ///< under half of the limit
  std::vector<Cliff> drops;        ///< 1.3 times the neighbour's time, beyond the added work
  std::vector<Cliff> losses;       ///< under 0.95 times the peer's speed, and 0.5 µs slower
};

/// Only cases that move `least_bytes` count as inefficient or as drops: launches rule the rest. Nor
/// do padded ones, for which the floor is out of reach.
Cliffs find_cliffs(std::span<const Result> results, double least_bytes);

/// The deepest of each operation, type and kernel first, so that one cliff does not hide the rest.
std::vector<Cliff> most_telling(std::span<const Cliff> cliffs, std::size_t count);

/// Three tables, with a command that reproduces each line.
std::string cliffs_text(const Cliffs& cliffs, const Machine& machine);

}  // namespace cliffless::report
