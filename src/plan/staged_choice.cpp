#include "plan/staged_choice.hpp"

#include <algorithm>

namespace cliffless::plan {
namespace {

using enum Resource;

/// For halves, and for wider types.
constexpr std::array<Term<>, 24> terms = {{
    {all, "launch", {2.5, 2.4}},
    {all, "launch with layouts", {1.12, 1.15}},
    {all, "pointers", {1.91, 1.41}},
    {all, "cycles of the last block", {9.88e-05, 4.85e-05}},
    {memory, "bytes", {1.94e-07, 2.93e-07}},
    {memory, "ends of lines", {2.69e-07, 2.22e-06}},
    {cache, "bytes", {3.23e-05, 1.85e-05}},
    {issue, "cycles", {0.000424, 0.000373}},
    {waiting, "blocks", {0.00648, 0.00908}},
    {waiting, "bytes", {7.38e-07, 7.1e-07}},
    {waiting, "cycles of a warp", {1e-05, 1e-05}},
    {waiting, "k in a row by FMAs", {0.00862, 0.00838}},
    {waiting, "k in a row by tensor cores", {0.0048, 0.0121}},
    {memory, "bytes of padding", {5.18e-07, 2.99e-07}},
    {issue, "matrices in pointer arrays", {0.00283, 0.00231}},
    {all, "launch with a beta", {0.509, 0.32}},
    {memory, "bytes of c", {1.6e-08, 2.22e-08}},
    {waiting, "bytes of c", {5e-06, 3e-06}},
    {all, "cycles of a block that is alone", {1.41e-06, 1.75e-06}},
    {waiting, "tiles in a row", {0.3, 0.2}},
    {waiting, "outputs in a row", {0.03, 0.04}},
    {all, "loads in a row", {0.001, 0.003}},
    {all, "bytes of a wave", {6e-06, 4e-06}},
    {all, "bank passes of a wave", {0.0001, 0.0003}},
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
  return staged_plans(problem, facts, is_short ? slack : 1);
}

Estimate<24> estimate(const GemmProblem& problem, const StagedPlan& plan,
                      const DeviceFacts& facts) {
  const auto [m, n, k, batch, moved_bytes] = Sizes(problem);
  const auto [blocks, waves] = Load(std::ceil(batch / plan.matrices_per_block), plan.shared_bytes,
                                    staged_resident_threads / plan.threads, facts);
  const Tile tile = tiles.at(plan.tile);
  const bool by_fmas = tile.unit == Unit::fma;

  // Of one block.
  const double matrices = plan.matrices_per_block;
  const double bytes = moved_bytes / batch * matrices;
  const double c_bytes = m * n * size_of(problem.type);
  const double cycles = plan.cycles * matrices;

  // Of its busiest warp.
  const int tile_warps = ceil_div(
      plan.slots * plan.row_tiles.value() * plan.col_tiles.value() * tile.threads(), warp_size);
  const int passes = ceil_div(tile_warps, plan.threads / warp_size);
  const double own_tiles = passes * matrices / plan.slots;
  const double own_share = passes * matrices / tile_warps;  // of what a matrix costs

  return {&terms,
          size_of(problem.type) == 2 ? 0 : 1,
          {
              1,
              once_if(!plan.only_bulk_spans()),
              once_if(problem.c.indirect),
              cycles,
              moved_bytes,
              problem.c.col_stride > problem.m ? batch * n : 0,
              blocks * bytes,
              blocks * cycles,
              waves,
              waves * bytes,
              waves * cycles * warp_size / plan.threads,
              by_fmas ? waves * own_tiles * k : 0,
              by_fmas ? 0 : waves * own_tiles * k,
              padding_bytes(problem),
              problem.c.indirect ? blocks * matrices : 0,
              once_if(!problem.beta.is(0)),
              batch * c_bytes,
              waves * matrices * c_bytes,
              waves == blocks ? blocks * cycles : 0,
              waves * own_tiles,
              waves * own_share * plan.costs.count_of(Cost::output),
              own_share * plan.costs.count_of(Cost::load),
              blocks / waves * bytes,
              blocks / waves * matrices * plan.costs.count_of(Cost::wavefront),
          }};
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
