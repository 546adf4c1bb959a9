// Plans for the modular operations on a GPU.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cliffless/plan.hpp"
#include "core/card.hpp"
#include "modular/steps.hpp"
#include "modular/tile/plan.hpp"

namespace cliffless::plan {

/// The limbs for which kernels are compiled, close enough that one bit more costs little.
inline constexpr std::array thread_limbs = {2, 4, 6, 8, 12, 16, 18, 20, 22, 24, 28, 34};
inline constexpr std::array warp_limbs = {16,  32,  40,  48,  64,  72,  80, 96,
                                          112, 128, 144, 160, 192, 224, 256};
/// Those of jobs.hpp are larger, so there are fewer.
inline constexpr std::array job_warp_limbs = {16, 32, 48, 64, 96, 128, 192, 256};
inline constexpr int most_job_thread_limbs = 16;

inline constexpr int modular_threads = 128;

/// The most that tiles take.
inline constexpr std::size_t most_modular_scratch_bytes = std::size_t{256} << 20;

/// The blocks of the warp kernel for which a multiprocessor has registers.
constexpr int resident_warp_blocks(int limbs, bool is_secret) {
  if (limbs <= 32) return is_secret ? 5 : 6;
  if (limbs <= 40 && !is_secret) return 4;
  return limbs <= 128 ? 3 : 2;
}

/// Of a kernel in which a thread group has a ring of residues.
struct RingPlan {
  bool by_warp = false;  ///< a warp has each number, and not a thread
  bool is_for_jobs = false;
  int limbs = 0;
  int widest_window = 1;
  int shared_bytes = 0;
  std::int64_t most_blocks = 0;

  // Of the table of a shared base's powers, if there is one.
  int table_window = 0;
  int table_rows = 0;
  std::size_t table_bytes = 0;

  [[nodiscard]] int groups_in_block() const {
    return by_warp ? modular_threads / 32 : modular_threads;
  }
};

/// For a step other than an invmod.
RingPlan plan_ring(const ModularProblem& step, const Card& card, std::size_t scratch_bytes);

/// For the warps that work out the constants of tiles.
RingPlan plan_tile_constants(int limbs);

/// A thread has an item, and a block is one warp or less.
struct InversePlan {
  int threads;
  int limbs_each;  ///< of shared memory; odd, so that each thread keeps to its own bank
};

InversePlan plan_inverses(const ModularProblem& step, const Card& card);

struct ModularPlan {
  ModularOperation operation;
  modular::Steps steps;
  RingPlan ring = {};  ///< of the step that has that operation, or the first of them
  TilePlan tiles = {};
  /// After the steps' rows: for the table, the tiles or the lists of candidates.
  std::size_t kernel_bytes = 0;

  [[nodiscard]] std::size_t row_bytes() const { return round_up(steps.scratch_bytes(), 256); }
  [[nodiscard]] std::size_t scratch_bytes() const { return row_bytes() + kernel_bytes; }
  /// Whether parts of a batch write to the scratch memory, and so must take turns.
  [[nodiscard]] bool writes_scratch() const { return scratch_bytes() > ring.table_bytes; }
};

/// Only a table and tiles are held to `scratch_bytes`, since the call can do without them.
ModularPlan plan_modular(const ModularProblem& problem, const Card& card,
                         std::size_t scratch_bytes);

Plan describe(const ModularPlan& plan);

}  // namespace cliffless::plan
