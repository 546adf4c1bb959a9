#include "plan/staged.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>
#include <vector>

#include "plan/bank_conflicts.hpp"
#include "plan/tiling.hpp"

namespace cliffless::plan {
namespace {

using Options = std::array<std::vector<StagingOption>, 3>;

/// Smaller blocks spend too much on starting, and of larger ones too few fit to cover each other.
constexpr std::array block_sizes = {BlockSize{96, 20 << 10}, BlockSize{128, 26 << 10},
                                    BlockSize{160, 35 << 10}, BlockSize{192, 42 << 10}};

bool may_fit(const GemmProblem& problem, const DeviceFacts& facts) {
  const std::int64_t limit = facts.shared_bytes_per_block / size_of(problem.type);
  constexpr std::int64_t longest_side = 4096;  // keeps every Divisor exact
  return std::max({problem.m, problem.n, problem.k}) <= longest_side &&
         problem.m * problem.k + problem.k * problem.n + problem.m * problem.n <= limit;
}

Options options_for(const GemmProblem& problem, std::int64_t most_matrices) {
  const std::int64_t bytes = (problem.m * problem.k + problem.k * problem.n + problem.m * problem.n) * size_of(problem.type);
  const auto matrices = static_cast<int>(std::clamp(block_sizes[1].shared_bytes / bytes, std::int64_t{1}, most_matrices));
  const auto options = [&](const Operand& operand, std::int64_t rows, std::int64_t cols, Role role) {
    if (rows * cols == 0) return std::vector<StagingOption>{};
    return staging_options(operand, static_cast<int>(rows), static_cast<int>(cols), problem.batch,
                           size_of(problem.type), role, matrices);
  };
  return {options(problem.a, problem.m, problem.k, Role::input),
          options(problem.b, problem.k, problem.n, Role::input),
          options(problem.c, problem.m, problem.n, problem.beta.is(0) ? Role::output : Role::both)};
}

/// With full warps and no bank conflicts.
double least_cycles(const Tiling& tiling) {
  const auto [a, b, c] = tiling.accesses;
  return tiling.warps_per_matrix() * (tiling.costs.cycles() + Costs{{Cost::wavefront, a + b + c}}.cycles());
}

/// The most promising first.
std::vector<Tiling> tilings_for(const GemmProblem& problem, const DeviceFacts& facts,
                                const StagedChoices& choices) {
  std::vector<Tiling> tilings;
  tilings.reserve(2 * tiles.size());
  for (int index = 0; index < std::ssize(tiles); ++index) {
    if (!is_built(problem.type, tiles[index]) || choices.tile.value_or(index) != index) continue;
    if (tiles[index].unit == Unit::tensor && !has_tensor_cores_for(problem.type, facts.architecture)) {
      continue;
    }
    for (const bool transposed : {false, true}) {
      if (choices.transposed.value_or(transposed) != transposed) continue;
      tilings.push_back(lay_tile(problem, index, transposed));
    }
  }
  std::ranges::stable_sort(tilings, {}, least_cycles);
  return tilings;
}

/// Weighs the cost of each copy against the bank conflicts that its layout causes.
StagingOption cheapest_staging(std::span<const StagingOption> options, const Tiling& tiling, Which which,
                               int element_bytes, double conflict_aversion) {
  const Footprint footprint(tiling, which);
  const double accesses = tiling.warps_per_matrix() * tiling.accesses[which];
  const double cycles_per_pass = conflict_aversion * Costs{{Cost::wavefront, accesses}}.cycles();
  StagingOption best;
  double best_cycles = HUGE_VAL;
  for (StagingOption option : options) {
    if (option.costs.cycles() + cycles_per_pass >= best_cycles) break;
    if (tiling.transposed) std::swap(option.staging.row_pitch, option.staging.col_pitch);
    const int passes = wavefronts(footprint.addresses(option.staging), element_bytes);
    const double cycles = option.costs.cycles() + passes * cycles_per_pass;
    if (cycles >= best_cycles) continue;
    best_cycles = cycles;
    best = option;
    best.costs.add(Cost::wavefront, passes * accesses);
  }
  return best;
}

StagedPlan stage_operands(const GemmProblem& problem, const Tiling& tiling, const Options& options, double conflict_aversion) {
  StagedPlan plan;
  plan.tile = tiling.tile;
  plan.transposed = tiling.transposed;
  plan.row_tiles = Divisor(tiling.row_tiles);
  plan.col_tiles = Divisor(tiling.col_tiles);
  const auto stage = [&](Which which, Which source) {
    const StagingOption best = cheapest_staging(options[source], tiling, which, size_of(problem.type), conflict_aversion);
    plan.costs.add(best.costs);
    return best.staging;
  };
  if (problem.k > 0) {
    plan.a = stage(operand_a, tiling.transposed ? operand_b : operand_a);
    plan.b = stage(operand_b, tiling.transposed ? operand_a : operand_b);
  }
  plan.c = stage(operand_c, operand_c);
  return plan;
}

/// Sets the matrices, slots and threads of a block.
void size_block(StagedPlan& plan, const Tiling& tiling, BlockSize aim, std::int64_t most_matrices) {
  int bytes_per_matrix = 0;
  for (const Staging* staging : {&plan.a, &plan.b, &plan.c}) {
    bytes_per_matrix += staging->matrix_pitch + (staging->listed ? int{sizeof(void*)} : 0);
  }
  const auto matrices = static_cast<int>(
      std::clamp<std::int64_t>(aim.shared_bytes / std::max(bytes_per_matrix, 1), 1, most_matrices));
  // As few rounds as the threads allow, all of them full.
  const int most_slots = std::clamp(aim.threads / tiling.threads_per_matrix(), 1, matrices);
  const int rounds = (matrices + most_slots / 2) / most_slots;
  plan.slots = std::min(most_slots, ceil_div(matrices, rounds));
  plan.matrices_per_block = rounds * plan.slots;
  plan.threads = std::clamp(round_up(plan.slots * tiling.threads_per_matrix(), warp_size),
                            plan.all_threads_copy() ? aim.threads : warp_size, staged_max_threads);
}

void lay_out_shared_memory(StagedPlan& plan) {
  plan.shared_bytes = staged_header_bytes;
  for (Staging* staging : {&plan.a, &plan.b, &plan.c}) {
    share_out(*staging, plan.matrices_per_block, plan.threads);
    staging->offset = plan.shared_bytes;
    plan.shared_bytes += region_bytes(*staging, plan.matrices_per_block);
  }
  for (Staging* staging : {&plan.a, &plan.b, &plan.c}) {
    staging->table_offset = plan.shared_bytes;
    if (staging->listed) plan.shared_bytes += plan.matrices_per_block * static_cast<int>(sizeof(void*));
  }
}

void add_block_costs(StagedPlan& plan, const Tiling& tiling, Type type, const DeviceFacts& facts) {
  const double matrices = plan.matrices_per_block;
  const double rounds = matrices / plan.slots;
  const int tile_threads = plan.slots * tiling.threads_per_matrix();
  plan.costs.add(tiling.costs, rounds * ceil_div(tile_threads, warp_size) / matrices);
  plan.costs.add(Cost::warp, ceil_div(plan.threads, warp_size) / matrices);

  constexpr int reserved_bytes = 1024;       // of shared memory, by the driver for each block
  const int blocks = std::clamp(facts.shared_bytes_per_multiprocessor / (plan.shared_bytes + reserved_bytes), 1,
                                staged_resident_threads(type, tiles[plan.tile]) / plan.threads);
  const double kilobytes = facts.shared_bytes_per_multiprocessor / 1e3 / blocks / matrices;
  const double instructions = rounds * ceil_div(tile_threads, plan.threads) * tiling.instructions;
  plan.costs.add(Cost::held_room, kilobytes * instructions / 1e3);
  plan.costs.add(Cost::lonely_room, kilobytes / blocks);
}

std::string describe(const Staging& staging) {
  constexpr std::array names = {"span", "runs", "elements"};
  return fmt::format("{}{}", names[static_cast<int>(staging.copy)], staging.one_by_one ? " by matrix" : "");
}

}  // namespace

std::int64_t planned_batch(const GemmProblem& problem) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(problem.batch.total)));
}

std::optional<StagedPlan> plan_staged(const GemmProblem& problem, const DeviceFacts& facts,
                                      const StagedChoices& choices) {
  if (!may_fit(problem, facts)) return std::nullopt;
  // A short batch is spread over the whole card.
  const std::int64_t most_matrices = ceil_div(planned_batch(problem), 4 * facts.multiprocessors);
  const Options options = options_for(problem, most_matrices);
  double least_for_copies = 0;
  for (const auto& list : options) least_for_copies += list.empty() ? 0 : list.front().costs.cycles();
  const auto aims = choices.block ? std::span(&*choices.block, 1) : std::span<const BlockSize>(block_sizes);

  std::optional<StagedPlan> best;
  for (const Tiling& tiling : tilings_for(problem, facts, choices)) {
    if (best && least_cycles(tiling) + least_for_copies >= best->costs.cycles()) break;
    const StagedPlan staged = stage_operands(problem, tiling, options, choices.conflict_aversion);
    for (const BlockSize aim : aims) {
      StagedPlan plan = staged;
      plan.bulk = facts.architecture >= 90;
      size_block(plan, tiling, aim, most_matrices);
      lay_out_shared_memory(plan);
      if (plan.shared_bytes > facts.shared_bytes_per_block) continue;
      add_block_costs(plan, tiling, problem.type, facts);
      if (!best || plan.costs.cycles() < best->costs.cycles()) best = plan;
    }
  }
  return best;
}

std::string describe(const StagedPlan& plan) {
  const Tile tile = tiles[plan.tile];
  return fmt::format(
      "{} {}x{} tiles{}; a block takes {} matrices with {} threads and {} bytes; copies: {}, {}, {}",
      tile.unit == Unit::fma ? "FMA" : "tensor-core", tile.rows, tile.cols,
      plan.transposed ? " of the transposed product" : "", plan.matrices_per_block, plan.threads,
      plan.shared_bytes, describe(plan.a), describe(plan.b), describe(plan.c));
}

}  // namespace cliffless::plan
