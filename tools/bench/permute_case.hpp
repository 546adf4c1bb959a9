// The rows of `cliffless bench permute`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bench/job.hpp"
#include "bench/random.hpp"

namespace cliffless::bench {

/// Both arrays are dense, with their last axis contiguous. The extents are the input's.
struct PermuteCase {
  Type type = Type::f32;
  std::vector<std::int64_t> extents = {};
  std::vector<std::int32_t> axes = {};
  bool hot = false;
  bool wait = false;
};

/// Of about `elements`. With many axes, or else by chance, some extents are 2 or 3.
std::vector<std::int64_t> random_extents(Random& random, int rank, double elements);

/// Any but the one that changes nothing.
std::vector<std::int32_t> random_axes(Random& random, int rank);

Job job_for(const PermuteCase& x);

}  // namespace cliffless::bench
