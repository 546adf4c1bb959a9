// Plans for the staged kernel, in which a block copies whole matrices to shared memory, multiplies
// them there, and copies the results back.
#pragma once

#include <optional>
#include <string>

#include "plan/device_facts.hpp"
#include "plan/problem.hpp"
#include "plan/staging.hpp"
#include "plan/tile.hpp"

namespace cliffless::plan {

inline constexpr int staged_max_threads = 256;

/// Shared memory starts with the barrier on which bulk copies complete.
inline constexpr int staged_header_bytes = 128;

struct StagedPlan {
  int tile = 0;             ///< an index into `tiles`
  bool transposed = false;  ///< the plan is for transposed(problem)
  bool bulk = false;        ///< spans move through Hopper's copy engine
  int threads = 0;
  int matrices_per_block = 0;
  int slots = 0;  ///< the matrices that a block multiplies at a time
  int shared_bytes = 0;
  Divisor row_tiles, col_tiles;
  Staging a, b, c;
  double cost = 0;  ///< multiprocessor cycles per matrix, apart from waiting for memory
  double instructions = 0, waves = 0;
};

/// Overrides for tuning runs; what is unset, the planner chooses.
struct StagedChoices {
  std::optional<int> tile = {};
  std::optional<bool> transposed = {};
  std::optional<int> threads = {};
  std::optional<int> block_bytes = {};
};

/// The batch's size as far as it affects a plan: coarse, so that plans can be reused as it varies.
std::int64_t planned_batch(const GemmProblem& problem);

/// Empty if one product does not fit in shared memory.
std::optional<StagedPlan> plan_staged(const GemmProblem& problem, const DeviceFacts& facts,
                                      const StagedChoices& choices = {});

std::string describe(const StagedPlan& plan);

}  // namespace cliffless::plan
