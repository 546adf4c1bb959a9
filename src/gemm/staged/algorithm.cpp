#include "gemm/staged/algorithm.hpp"

#include <algorithm>

namespace cliffless::plan {
namespace {

using enum Resource;

/// For halves, and for wider types.
constexpr std::array<Term<>, 19> terms = {{
    {all, "launch", {1.97, 1.96}},
    {all, "launch with layouts", {1.07, 1.37}},
    {all, "pointers", {1.29, 0.97}},
    {memory, "bytes", {2.62e-07, 3.06e-07}},
    {memory, "ends of lines", {3.25e-07, 4.31e-07}},
    {cache, "bytes", {7.58e-07, 1.72e-06}},
    {issue, "cycles", {0.000488, 0.000411}},
    {waiting, "blocks", {0.186, 0.0113}},
    {waiting, "cycles of a warp", {0.000135, 0.000102}},
    {waiting, "k in a row by FMAs", {0.00323, 0.00202}},
    {waiting, "k in a row by tensor cores", {0.00376, 0.00823}},
    {memory, "bytes of padding", {3.85e-07, 1.93e-07}},
    {issue, "matrices in pointer arrays", {0.0028, 0.00264}},
    {all, "launch with a beta", {0.117, 0.115}},
    {waiting, "tiles in a row", {0.198, 0.293}},
    {waiting, "outputs in a row", {0.0291, 0.0345}},
    {all, "loads in a row", {0.00273, 0.00427}},
    {all, "bytes of a wave", {1.42e-05, 3.58e-06}},
    {all, "bank passes of a wave", {0.000105, 0.000322}},
}};

/// Dearer plans than this many times the cheapest hardly ever win.
constexpr double slack = 2.5;

GemmProblem as_planned(GemmProblem problem, const Card& card) {
  problem.batch.total = planned_batch(problem, card);
  return problem;
}

}  // namespace

std::vector<StagedPlan> staged_candidates(const GemmProblem& problem, const Card& card) {
  // Once a batch is more than the card's shared memory holds, choosing gains nothing.
  const bool is_short = Sizes(as_planned(problem, card)).moved_bytes <=
                        1.0 * card.multiprocessors * card.shared_bytes_per_multiprocessor;
  return staged_plans(problem, card, is_short && card.plans_for_latency ? slack : 1);
}

Estimate<19> estimate(const GemmProblem& problem, const StagedPlan& plan, const Card& card) {
  const auto [m, n, k, batch, moved_bytes] = Sizes(problem);
  const auto [blocks, waves] = Load(std::ceil(batch / plan.matrices_per_block), plan.shared_bytes,
                                    staged_resident_threads / plan.threads, card);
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
          is_16_bit(problem.type) ? 0 : 1,
          {1, once_if(!plan.only_bulk_copies()), once_if(problem.c.indirect), moved_bytes,
           problem.c.col_stride > problem.m ? batch * n : 0, blocks * bytes, blocks * cycles, waves,
           waves * cycles * warp_size / plan.threads, by_fmas ? waves * own_tiles * k : 0,
           by_fmas ? 0 : waves * own_tiles * k, padding_bytes(problem),
           problem.c.indirect ? blocks * matrices : 0, once_if(!problem.beta.is(0)),
           waves * own_tiles, waves * own_share * plan.costs.count_of(Cost::output),
           own_share * plan.costs.count_of(Cost::load), blocks / waves * bytes,
           blocks / waves * matrices * plan.costs.count_of(Cost::wavefront)}};
}

std::optional<StagedPlan> plan_staged(const GemmProblem& problem, const Card& card) {
  const std::vector<StagedPlan> plans = staged_candidates(problem, card);
  if (plans.empty()) return std::nullopt;
  const GemmProblem planned = as_planned(problem, card);
  std::vector<double> times;
  times.reserve(plans.size());
  for (const StagedPlan& plan : plans)
    times.push_back(estimate(planned, plan, card).microseconds());
  return plans[std::ranges::min_element(times) - times.begin()];
}

}  // namespace cliffless::plan
