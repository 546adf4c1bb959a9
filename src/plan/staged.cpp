#include "plan/staged.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <vector>

#include "plan/bank_conflicts.hpp"
#include "plan/costs.hpp"

namespace cliffless::plan {
namespace {

enum Which { operand_a, operand_b, operand_c };

using Options = std::array<std::vector<StagingOption>, 3>;

/// A tile laid over the product, in one orientation.
struct Tiling {
  int tile;
  bool transposed;
  int row_tiles, col_tiles;
  double instructions;             ///< warp instructions per matrix
  std::array<double, 3> accesses;  ///< warp-wide shared-memory accesses per matrix, by operand

  [[nodiscard]] double least_cost() const {
    return instructions * costs::per_warp_instruction +
           (accesses[0] + accesses[1] + accesses[2]) * costs::per_wavefront;
  }
};

Tiling lay_tile(const GemmProblem& problem, int index, bool transposed) {
  const Tile tile = tiles[index];
  const auto m = static_cast<int>(transposed ? problem.n : problem.m);
  const auto n = static_cast<int>(transposed ? problem.m : problem.n);
  const auto k = static_cast<int>(problem.k);
  const bool is_half = size_of(problem.type) == 2;
  const int row_tiles = ceil_div(m, tile.rows);
  const int col_tiles = ceil_div(n, tile.cols);
  const double warps = static_cast<double>(row_tiles) * col_tiles * tile.threads() / warp_size;

  // Per thread.
  const int a_rows = tile.unit == Unit::fma ? tile.rows : tile.rows / 8;
  const int b_cols = tile.unit == Unit::fma ? tile.cols : tile.cols / 8;
  const int outputs = tile.rows * tile.cols / tile.threads();
  const int steps = tile.unit == Unit::fma ? k : ceil_div(k, 4);
  const int loads = a_rows + b_cols;
  double per_step = 0;
  if (tile.unit == Unit::fma) {
    per_step = loads * (is_half ? 2 : 1) + outputs * (problem.type == Type::f64 ? 2 : 1) + 2;
  } else if (is_half) {
    per_step = loads * 1.5 + outputs / 4.0 + 2;
  } else {
    per_step = loads * (problem.type == Type::f32 ? 5 : 1) + outputs * 2 + 2;
  }
  const double instructions = 22 + 2 * loads + steps * per_step + outputs * (is_half ? 6 : 5);
  const int c_accesses = problem.beta.is(0) ? outputs : 2 * outputs;
  return {index,
          transposed,
          row_tiles,
          col_tiles,
          warps * instructions,
          {warps * steps * a_rows, warps * steps * b_cols, warps * c_accesses}};
}

/// The element of an operand that each lane of a warp touches first.
struct Footprint {
  std::array<int, warp_size> matrix{}, row{}, col{};
};

Footprint footprint(const GemmProblem& problem, const Tiling& tiling, Which which) {
  const auto m = static_cast<int>(problem.m);
  const auto n = static_cast<int>(problem.n);
  const auto k = static_cast<int>(problem.k);
  const Divisor row_tiles(tiling.row_tiles);
  const Divisor col_tiles(tiling.col_tiles);
  Footprint lanes;
  for (int lane = 0; lane < warp_size; ++lane) {
    if (tiles[tiling.tile].unit == Unit::fma) {
      // The second warp, because the first is untypical in starting where a matrix does.
      const auto [rest, tile_row] = row_tiles.divide(warp_size + lane);
      const auto [matrix, tile_col] = col_tiles.divide(rest);
      lanes.matrix[lane] = matrix;
      lanes.row[lane] = which == operand_b ? 0 : tile_row;
      lanes.col[lane] = which == operand_a ? 0 : tile_col;
    } else {
      const int group = lane / 4;
      const int member = lane % 4;
      const int depth = std::min(member, k - 1);
      lanes.row[lane] = which == operand_b ? depth : std::min(group, m - 1);
      lanes.col[lane] =
          which == operand_a ? depth : std::min(which == operand_b ? group : 2 * member, n - 1);
    }
  }
  return lanes;
}

Staging mirrored(Staging staging) {
  std::swap(staging.row_pitch, staging.col_pitch);
  return staging;
}

StagingOption cheapest_staging(const std::vector<StagingOption>& options, const Footprint& lanes,
                               double accesses, bool transposed, int element_bytes, double& waves) {
  StagingOption best{{}, std::numeric_limits<double>::infinity()};
  double best_waves = 0;
  for (const StagingOption& option : options) {
    if (option.cost + accesses * costs::per_wavefront >= best.cost) break;
    const Staging staging = transposed ? mirrored(option.staging) : option.staging;
    std::array<int, warp_size> addresses{};
    for (int lane = 0; lane < warp_size; ++lane) {
      addresses[lane] = lanes.matrix[lane] * staging.matrix_pitch +
                        lanes.row[lane] * staging.row_pitch + lanes.col[lane] * staging.col_pitch;
    }
    const double w = accesses * wavefronts(addresses, element_bytes);
    const double cost = option.cost + w * costs::per_wavefront;
    if (cost < best.cost) best = {staging, cost}, best_waves = w;
  }
  waves += best_waves;
  return best;
}

StagedPlan stage_operands(const GemmProblem& problem, const Tiling& tiling, const Options& options) {
  const GemmProblem oriented = tiling.transposed ? transposed(problem) : problem;
  StagedPlan plan;
  plan.tile = tiling.tile;
  plan.transposed = tiling.transposed;
  plan.row_tiles = Divisor(tiling.row_tiles);
  plan.col_tiles = Divisor(tiling.col_tiles);
  plan.cost = tiling.instructions * costs::per_warp_instruction;
  plan.instructions = tiling.instructions;
  const auto stage = [&](Which which, Which source) {
    const StagingOption best =
        cheapest_staging(options[source], footprint(oriented, tiling, which),
                         tiling.accesses[which], tiling.transposed, size_of(problem.type), plan.waves);
    plan.cost += best.cost;
    return best.staging;
  };
  if (problem.k > 0) {
    plan.a = stage(operand_a, tiling.transposed ? operand_b : operand_a);
    plan.b = stage(operand_b, tiling.transposed ? operand_a : operand_b);
  }
  plan.c = stage(operand_c, operand_c);
  return plan;
}

void lay_out_shared_memory(StagedPlan& plan, int matrices) {
  plan.matrices_per_block = matrices;
  plan.shared_bytes = staged_header_bytes;
  for (Staging* staging : {&plan.a, &plan.b, &plan.c}) {
    staging->offset = plan.shared_bytes;
    plan.shared_bytes += region_bytes(*staging, matrices);
  }
  for (Staging* staging : {&plan.a, &plan.b, &plan.c}) {
    staging->table_offset = plan.shared_bytes;
    if (staging->listed) plan.shared_bytes += matrices * static_cast<int>(sizeof(void*));
  }
}

void size_blocks(StagedPlan& plan, const GemmProblem& problem, const DeviceFacts& facts,
                 const StagedChoices& choices) {
  int bytes_per_matrix = 0;
  for (const Staging* staging : {&plan.a, &plan.b, &plan.c}) {
    bytes_per_matrix += staging->matrix_pitch + (staging->listed ? int{sizeof(void*)} : 0);
  }
  const int block_bytes = choices.block_bytes.value_or(24 * 1024);
  const std::int64_t to_fill_card = ceil_div(planned_batch(problem), 4 * facts.multiprocessors);
  auto matrices = static_cast<int>(
      std::clamp<std::int64_t>(block_bytes / std::max(bytes_per_matrix, 1), 1, to_fill_card));

  const int threads_per_matrix =
      plan.row_tiles.value() * plan.col_tiles.value() * tiles[plan.tile].threads();
  const int threads = choices.threads.value_or(128);
  // As few rounds as the threads allow, all of them full.
  const int most_slots = std::clamp(threads / threads_per_matrix, 1, matrices);
  const int rounds = std::max(1, (matrices + most_slots / 2) / most_slots);
  plan.slots = std::min(most_slots, ceil_div(matrices, rounds));
  matrices = rounds * plan.slots;
  plan.threads = std::clamp(round_up(plan.slots * threads_per_matrix, warp_size), threads, staged_max_threads);
  plan.bulk = facts.architecture >= 90;
  lay_out_shared_memory(plan, matrices);
}

bool may_fit(const GemmProblem& problem, const DeviceFacts& facts) {
  const std::int64_t limit = facts.shared_bytes_per_block / size_of(problem.type);
  constexpr std::int64_t longest_side = 4096;  // keeps every Divisor exact
  return std::max({problem.m, problem.n, problem.k}) <= longest_side &&
         problem.m * problem.k + problem.k * problem.n + problem.m * problem.n <= limit;
}

Options options_for(const GemmProblem& problem) {
  const auto options = [&](const Operand& operand, std::int64_t rows, std::int64_t cols, Role role) {
    if (rows * cols == 0) return std::vector<StagingOption>{};
    return staging_options(operand, static_cast<int>(rows), static_cast<int>(cols), problem.batch,
                           size_of(problem.type), role);
  };
  return {options(problem.a, problem.m, problem.k, Role::input),
          options(problem.b, problem.k, problem.n, Role::input),
          options(problem.c, problem.m, problem.n, Role::output)};
}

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
  std::ranges::stable_sort(tilings, {}, &Tiling::least_cost);
  return tilings;
}

const char* name_of(Copy copy) {
  switch (copy) {
    case Copy::span: return "span";
    case Copy::runs: return "runs";
    case Copy::elements: return "elements";
  }
  return "";
}

}  // namespace

std::int64_t planned_batch(const GemmProblem& problem) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(problem.batch.total)));
}

std::optional<StagedPlan> plan_staged(const GemmProblem& problem, const DeviceFacts& facts,
                                      const StagedChoices& choices) {
  if (!may_fit(problem, facts)) return std::nullopt;
  const Options options = options_for(problem);
  double least_copy_cost = 0;
  for (const auto& list : options) least_copy_cost += list.empty() ? 0 : list.front().cost;

  std::optional<StagedPlan> best;
  for (const Tiling& tiling : tilings_for(problem, facts, choices)) {
    if (best && tiling.least_cost() + least_copy_cost >= best->cost) break;
    StagedPlan plan = stage_operands(problem, tiling, options);
    if (best && plan.cost >= best->cost) continue;
    size_blocks(plan, problem, facts, choices);
    if (plan.shared_bytes <= facts.shared_bytes_per_block) best = plan;
  }
  return best;
}

std::string describe(const StagedPlan& plan) {
  const Tile tile = tiles[plan.tile];
  return fmt::format(
      "{} {}x{} tiles{}; a block takes {} matrices with {} threads and {} bytes; copies: {}, {}, {}",
      tile.unit == Unit::fma ? "FMA" : "tensor-core", tile.rows, tile.cols,
      plan.transposed ? " of the transposed product" : "", plan.matrices_per_block, plan.threads,
      plan.shared_bytes, name_of(plan.a.copy), name_of(plan.b.copy), name_of(plan.c.copy));
}

}  // namespace cliffless::plan
