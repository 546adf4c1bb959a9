#include "gemm/staged/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>
#include <vector>

#include "device/bank_conflicts.hpp"
#include "gemm/staged/tiling.hpp"

namespace cliffless::plan {
namespace {

using Options = std::array<std::vector<StagingOption>, 3>;

/// What a block aims at; whole matrices and whole tiles decide the rest.
struct BlockSize {
  int threads;
  int shared_bytes;
};

/// Smaller blocks spend too much on starting, and of larger ones too few fit to cover each other.
constexpr std::array block_sizes = {BlockSize{96, 20 << 10}, BlockSize{128, 26 << 10},
                                    BlockSize{160, 35 << 10}, BlockSize{192, 42 << 10},
                                    BlockSize{256, 36 << 10}};

bool may_fit(const GemmProblem& problem, const Card& card) {
  const std::int64_t limit = card.shared_bytes_per_block / size_of(problem.type);
  constexpr std::int64_t longest_side = 4096;  // keeps every Divisor exact
  return std::max({problem.m, problem.n, problem.k}) <= longest_side &&
         problem.m * problem.k + problem.k * problem.n + problem.m * problem.n <= limit;
}

Options options_for(const GemmProblem& problem) {
  const std::int64_t bytes =
      (problem.m * problem.k + problem.k * problem.n + problem.m * problem.n) *
      size_of(problem.type);
  const auto matrices =
      static_cast<int>(std::max<std::int64_t>(block_sizes[1].shared_bytes / bytes, 1));
  const auto options = [&](const Operand& operand, std::int64_t rows, std::int64_t cols,
                           Role role) {
    if (rows * cols == 0) return std::vector<StagingOption>{};
    return staging_options(operand, static_cast<int>(rows), static_cast<int>(cols), problem.batch,
                           size_of(problem.type), role, matrices);
  };
  return {options(problem.a, problem.m, problem.k, Role::input),
          options(problem.b, problem.k, problem.n, Role::input),
          options(problem.c, problem.m, problem.n, problem.beta.is(0) ? Role::output : Role::both)};
}

/// With full warps, and nothing to copy or wait for.
double least_cycles(const Tiling& tiling) {
  return tiling.warps_per_matrix() * tiling.costs.issue_cycles();
}

/// The most promising first.
std::vector<Tiling> tilings_for(const GemmProblem& problem, const Card& card) {
  std::vector<Tiling> tilings;
  tilings.reserve(2 * tiles.size());
  for (int index = 0; index < std::ssize(tiles); ++index) {
    if (!can_tile(problem, tiles[index], card.architecture)) continue;
    for (const bool transposed : {false, true}) {
      tilings.push_back(lay_tile(problem, index, transposed));
    }
  }
  std::ranges::stable_sort(tilings, {}, least_cycles);
  return tilings;
}

/// The layouts of an operand worth having: each costs more to copy than the one before it, and
/// causes fewer bank conflicts.
std::vector<StagingOption> worthwhile(std::span<const StagingOption> options, const Tiling& tiling,
                                      Which which, int element_bytes) {
  if (options.empty()) return {StagingOption{}};
  const Footprint footprint(tiling, which);
  const double accesses = tiling.warps_per_matrix() * tiling.accesses[which];
  std::vector<StagingOption> kept;
  int fewest_passes = 2 * warp_size;
  for (StagingOption option : options) {
    if (tiling.transposed) std::swap(option.staging.row_pitch, option.staging.col_pitch);
    if (!can_access(tiling, which, option)) continue;
    const int passes = wavefronts(footprint.addresses(option.staging), element_bytes);
    if (passes >= fewest_passes) continue;
    fewest_passes = passes;
    option.costs.add(Cost::wavefront, passes * accesses);
    if (!kept.empty() && kept.back().costs.issue_cycles() == option.costs.issue_cycles())
      kept.pop_back();
    kept.push_back(option);
    if (passes == 1) break;
  }
  return kept;
}

/// A plan, as yet without a block's size, for each worthwhile way to lay out the three operands.
std::vector<StagedPlan> layouts_for(const GemmProblem& problem, const Tiling& tiling,
                                    const Options& options) {
  const auto of = [&](Which which, Which source) {
    return worthwhile(options[source], tiling, which, size_of(problem.type));
  };
  const auto as = of(operand_a, tiling.transposed ? operand_b : operand_a);
  const auto bs = of(operand_b, tiling.transposed ? operand_a : operand_b);
  const auto cs = of(operand_c, operand_c);
  std::vector<StagedPlan> plans;
  for (const StagingOption& a : as) {
    for (const StagingOption& b : bs) {
      for (const StagingOption& c : cs) {
        StagedPlan& plan = plans.emplace_back(StagedPlan{.tile = tiling.tile,
                                                         .transposed = tiling.transposed,
                                                         .row_tiles = Divisor(tiling.row_tiles),
                                                         .col_tiles = Divisor(tiling.col_tiles),
                                                         .a = a.staging,
                                                         .b = b.staging,
                                                         .c = c.staging,
                                                         .costs = a.costs});
        plan.costs.add(b.costs);
        plan.costs.add(c.costs);
      }
    }
  }
  return plans;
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
  // Where one matrix has far more tiles than that, the warps make several passes.
  const int tile_warps = ceil_div(plan.slots * tiling.threads_per_matrix(), warp_size);
  const int passes = std::max((tile_warps * warp_size + aim.threads / 2) / aim.threads,
                              ceil_div(tile_warps * warp_size, staged_max_threads));
  plan.threads = ceil_div(tile_warps, passes) * warp_size;
  // Threads without a tile still help to copy, unless TMA does it all.
  if (!plan.only_bulk_copies()) plan.threads = std::max(plan.threads, aim.threads);
}

void lay_out_shared_memory(StagedPlan& plan, const Tiling& tiling, bool reads_c) {
  const auto bytes = [&plan](const Staging& staging) {
    return region_bytes(staging, plan.matrices_per_block);
  };
  plan.a.offset = staged_header_bytes;
  plan.b.offset = plan.a.offset + bytes(plan.a);
  const int end_of_inputs = plan.b.offset + bytes(plan.b);
  // If every thread has just one tile, all of c is in registers when the inputs are done with.
  // That takes a barrier, so it is worth it only where shared memory is what limits the blocks.
  const bool one_tile_each =
      plan.slots == plan.matrices_per_block &&
      round_up(plan.slots * tiling.threads_per_matrix(), warp_size) == plan.threads;
  constexpr int ample_bytes_per_thread = 256;
  plan.c_replaces_inputs = !reads_c && one_tile_each &&
                           end_of_inputs + bytes(plan.c) > ample_bytes_per_thread * plan.threads;
  plan.c.offset = plan.c_replaces_inputs ? plan.a.offset : end_of_inputs;
  plan.shared_bytes = std::max(end_of_inputs, plan.c.offset + bytes(plan.c));
  for (Staging* staging : {&plan.a, &plan.b, &plan.c}) {
    staging->table_offset = plan.shared_bytes;
    if (staging->listed)
      plan.shared_bytes += plan.matrices_per_block * static_cast<int>(sizeof(void*));
  }
}

void add_block_costs(StagedPlan& plan, const Tiling& tiling, const Card& card) {
  const double matrices = plan.matrices_per_block;
  const double rounds = matrices / plan.slots;
  const int tile_threads = plan.slots * tiling.threads_per_matrix();
  plan.costs.add(tiling.costs, rounds * ceil_div(tile_threads, warp_size) / matrices);
  plan.costs.add(plan.only_bulk_copies() ? Cost::bulk_warp : Cost::layout_warp,
                 ceil_div(plan.threads, warp_size) / matrices);

  const int blocks =
      blocks_that_fit(plan.shared_bytes, staged_resident_threads / plan.threads, card);
  const double kilobytes = card.shared_bytes_per_multiprocessor / 1e3 / blocks / matrices;
  const double instructions = rounds * ceil_div(tile_threads, plan.threads) * tiling.instructions;
  plan.costs.add(Cost::held_buffer, kilobytes * instructions / 1e3);
  plan.costs.add(Cost::lonely_buffer, kilobytes / blocks);
}

std::string describe(const Staging& staging) {
  constexpr std::array names = {"span", "runs", "elements"};
  return fmt::format("{}{}", names[static_cast<int>(staging.copy)],
                     staging.one_by_one ? " by matrix" : "");
}

}  // namespace

std::int64_t planned_batch(const GemmProblem& problem, const Card& card) {
  const std::int64_t each = ceil_div(problem.batch.total, card.multiprocessors);
  const auto octave = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(each));
  return round_up(each, std::max<std::int64_t>(octave / 4, 1)) * card.multiprocessors;
}

std::vector<StagedPlan> staged_plans(const GemmProblem& problem, const Card& card, double slack) {
  if (!may_fit(problem, card)) return {};
  // A short batch is spread over the whole card.
  const std::int64_t most_matrices =
      ceil_div(planned_batch(problem, card), 2 * card.multiprocessors);
  const Options options = options_for(problem);
  double least_for_copies = 0;
  for (const auto& list : options)
    least_for_copies += list.empty() ? 0 : list.front().costs.issue_cycles();

  std::vector<StagedPlan> plans;
  double limit = HUGE_VAL;
  for (const Tiling& tiling : tilings_for(problem, card)) {
    if (least_cycles(tiling) + least_for_copies >= limit) break;
    for (const StagedPlan& layout : layouts_for(problem, tiling, options)) {
      if (least_cycles(tiling) + layout.costs.issue_cycles() >= limit) continue;
      for (const BlockSize aim : block_sizes) {
        StagedPlan plan = layout;
        plan.bulk = card.architecture >= 90;
        size_block(plan, tiling, aim, most_matrices);
        lay_out_shared_memory(plan, tiling, !problem.beta.is(0));
        if (plan.shared_bytes > card.shared_bytes_per_block) continue;
        add_block_costs(plan, tiling, card);
        plan.cycles = plan.costs.cycles();
        if (plan.cycles >= limit) continue;
        limit = std::min(limit, slack * plan.cycles);
        plans.push_back(plan);
      }
    }
  }
  std::erase_if(plans, [limit](const StagedPlan& plan) { return plan.cycles > limit; });
  for (StagedPlan& plan : plans) {
    for (Staging* staging : {&plan.a, &plan.b, &plan.c})
      share_out(*staging, plan.matrices_per_block, plan.threads);
  }
  return plans;
}

std::string describe(const StagedPlan& plan) {
  constexpr std::array units = {"FMA", "tensor-core", "aligned tensor-core"};
  const Tile tile = tiles[plan.tile];
  return fmt::format(
      "{} {}x{} tiles{}; a block takes {} matrices with {} threads and {} bytes; copies: {}, {}, "
      "{}",
      units[static_cast<int>(tile.unit)], tile.rows, tile.cols,
      plan.transposed ? " of the transposed product" : "", plan.matrices_per_block, plan.threads,
      plan.shared_bytes, describe(plan.a), describe(plan.b), describe(plan.c));
}

}  // namespace cliffless::plan
