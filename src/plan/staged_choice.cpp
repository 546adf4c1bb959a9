#include "plan/staged_choice.hpp"

#include <algorithm>

namespace cliffless::plan {
namespace {

using enum Resource;

/// For halves, and for wider types.
constexpr std::array<Term<>, 20> terms = {{
    {all, "launch", {2, 1.96}},
    {all, "launch with layouts", {1.12, 1.24}},
    {all, "pointers", {1.18, 0.99}},
    {memory, "bytes", {1.84e-07, 2.18e-07}},
    {memory, "ends of lines", {2.66e-06, 6.97e-06}},
    {cache, "bytes", {9.97e-07, 1.97e-06}},
    {issue, "cycles", {0.000456, 0.000363}},
    {waiting, "blocks", {0.0391, 0.0118}},
    {waiting, "cycles of a warp", {0.000314, 4.09e-06}},
    {waiting, "k in a row by FMAs", {0.00498, 0.00209}},
    {waiting, "k in a row by tensor cores", {0.00446, 0.009}},
    {memory, "bytes of padding", {3.22e-07, 1.7e-07}},
    {issue, "matrices in pointer arrays", {0.00517, 0.00381}},
    {all, "launch with a beta", {0.112, 0.0695}},
    {memory, "bytes of c", {5.1e-08, 4.77e-08}},
    {waiting, "tiles in a row", {0.217, 0.167}},
    {waiting, "outputs in a row", {0.024, 0.03}},
    {all, "loads in a row", {0.00144, 0.00378}},
    {all, "bytes of a wave", {1.2e-05, 3.47e-06}},
    {all, "bank passes of a wave", {0.000146, 0.00031}},
}};

/// A batch is short if the card's shared memory would hold it in this many waves.
constexpr double most_short_waves = 4;

/// Dearer plans than this many times the cheapest hardly ever win.
constexpr double slack = 2.5;

GemmProblem as_planned(GemmProblem problem, const DeviceFacts& facts) {
  problem.batch.total = planned_batch(problem, facts);
  return problem;
}

}  // namespace

std::vector<StagedPlan> staged_candidates(const GemmProblem& problem, const DeviceFacts& facts) {
  const double wave_bytes = 1.0 * facts.multiprocessors * facts.shared_bytes_per_multiprocessor;
  const bool is_short =
      Sizes(as_planned(problem, facts)).moved_bytes <= most_short_waves * wave_bytes;
  return staged_plans(problem, facts, is_short && facts.plans_for_latency ? slack : 1);
}

Estimate<20> estimate(const GemmProblem& problem, const StagedPlan& plan,
                      const DeviceFacts& facts) {
  const auto [m, n, k, batch, moved_bytes] = Sizes(problem);
  const auto [blocks, waves] = Load(std::ceil(batch / plan.matrices_per_block), plan.shared_bytes,
                                    staged_resident_threads / plan.threads, facts);
  const Tile tile = tiles.at(plan.tile);
  const bool by_fmas = tile.unit == Unit::fma;

  // Of one block.
  const double matrices = plan.matrices_per_block;
  const double bytes = moved_bytes / batch * matrices;
  const double cycles = plan.cycles * matrices;

  // Of its busiest warp.
  const int tile_warps = ceil_div(
      plan.slots * plan.row_tiles.value() * plan.col_tiles.value() * tile.threads(), warp_size);
  const int passes = ceil_div(tile_warps, plan.threads / warp_size);
  const double own_tiles = passes * matrices / plan.slots;
  const double own_share = passes * matrices / tile_warps;  // of what a matrix costs

  return {&terms,
          size_of(problem.type) == 2 ? 0 : 1,
          {1,
           once_if(!plan.only_bulk_spans()),
           once_if(problem.c.indirect),
           moved_bytes,
           problem.c.col_stride > problem.m ? batch * n : 0,
           blocks * bytes,
           blocks * cycles,
           waves,
           waves * cycles * warp_size / plan.threads,
           by_fmas ? waves * own_tiles * k : 0,
           by_fmas ? 0 : waves * own_tiles * k,
           padding_bytes(problem),
           problem.c.indirect ? blocks * matrices : 0,
           once_if(!problem.beta.is(0)),
           batch * m * n * size_of(problem.type),
           waves * own_tiles,
           waves * own_share * plan.costs.count_of(Cost::output),
           own_share * plan.costs.count_of(Cost::load),
           blocks / waves * bytes,
           blocks / waves * matrices * plan.costs.count_of(Cost::wavefront)}};
}

std::optional<StagedPlan> plan_staged(const GemmProblem& problem, const DeviceFacts& facts) {
  const std::vector<StagedPlan> plans = staged_candidates(problem, facts);
  if (plans.empty()) return std::nullopt;
  const GemmProblem planned = as_planned(problem, facts);
  std::vector<double> times;
  times.reserve(plans.size());
  for (const StagedPlan& plan : plans)
    times.push_back(estimate(planned, plan, facts).microseconds());
  return plans[std::ranges::min_element(times) - times.begin()];
}

}  // namespace cliffless::plan
