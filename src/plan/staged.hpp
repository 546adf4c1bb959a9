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

/// On one multiprocessor, which leaves each thread 64 registers, or 80 for the largest tile.
constexpr int staged_resident_threads(Type type, Tile tile) { return sum_registers(type, tile) <= 32 ? 1024 : 768; }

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
  Costs costs;

  /// If not, one warp drives the copy engine and the others only multiply.
  [[nodiscard]] bool all_threads_copy() const {
    return !bulk || a.copy != Copy::span || b.copy != Copy::span || c.copy != Copy::span;
  }
};

/// What a block aims at; whole matrices and whole tiles decide the rest.
struct BlockSize {
  int threads;
  int shared_bytes;
};

/// Overrides for tuning runs; what is unset, the planner chooses.
struct StagedChoices {
  std::optional<int> tile = {};
  std::optional<bool> transposed = {};
  std::optional<BlockSize> block = {};
  double conflict_aversion = 1;  ///< scales the cost of bank conflicts in the choice of layouts
};

/// The batch's size as far as it affects a plan: coarse, so that plans can be reused as it varies.
std::int64_t planned_batch(const GemmProblem& problem);

/// Empty if one product does not fit in shared memory.
std::optional<StagedPlan> plan_staged(const GemmProblem& problem, const DeviceFacts& facts,
                                      const StagedChoices& choices = {});

std::string describe(const StagedPlan& plan);

}  // namespace cliffless::plan
