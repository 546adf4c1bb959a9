#include "gemm/general/algorithm.hpp"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

#include "gemm/warpgroup/plan.hpp"
#include "support/fail.hpp"

namespace cliffless::plan {
namespace {

using enum Resource;

/// For halves, and for wider types.
constexpr std::array<Term<>, 33> terms = {{
    {all, "launch", {2.79, 2.92}},
    {all, "second kernel", {1.76, 1.44}},
    {all, "bytes of partial sums", {1.96e-06, 1.4e-06}},
    {all, "steps of the last block", {0.0169, 0.00211}},
    {all, "fragments of the last block", {0.000615, 0.00132}},
    {memory, "bytes", {2.43e-07, 2.6e-07}},
    {memory, "cuts within a sector", {8.01e-07, 9.2e-06}},
    {cache, "bytes", {1.37e-05, 2.04e-05}},
    {cache, "lines", {0.00155, 0.000911}},
    {tensor_cores, "MMAs", {0.0012, 0.000908}},
    {tensor_cores, "MMAs of the busiest scheduler", {9.65e-05, 0.0044}},
    {issue, "warps", {0.111, 0.0719}},
    {issue, "steps", {0.000608, 0.0306}},
    {issue, "copies", {0.000516, 0.000631}},
    {issue, "shifts", {0.00809, 0}},
    {issue, "fragments", {0.00317, 3.64e-05}},
    {issue, "fragments to widen", {0, 0.000672}},
    {issue, "bytes of c", {2.96e-05, 2.02e-05}},
    {issue, "ends of lines", {0.00181, 6.09e-05}},
    {waiting, "blocks", {0.0372, 0.0786}},
    {waiting, "steps", {0.804, 0.361}},
    {waiting, "steps that are not loaded ahead", {0.0398, 0.109}},
    {waiting, "copies", {0.0635, 0.00158}},
    {waiting, "shifts", {0.101, 0}},
    {waiting, "fragments", {0.00219, 0.0199}},
    {waiting, "bytes of c", {0.136, 0.0595}},
    {waiting, "ends of lines", {0.0916, 0.0438}},
    {waiting, "loads of c", {1.34, 0.969}},
    {waiting, "ragged edges", {0.645, 0.433}},
    {cache, "blocks that share a panel", {0.00392, 0.0047}},
    {memory, "bytes of padding", {2.94e-07, 1.61e-07}},
    {all, "pointers", {0.267, 0.287}},
    {memory, "bytes of c", {1.64e-07, 7.6e-08}},
}};

struct Warps {
  int rows, cols;
};

/// Larger blocks gained nothing.
constexpr Warps arrangements[] = {{2, 2}, {1, 2}, {2, 1}, {1, 3}, {3, 1}, {1, 4}, {4, 1},
                                  {2, 3}, {3, 2}, {1, 6}, {2, 4}, {4, 2}, {1, 8}, {8, 1}};

/// Adds `shape` with each sensible depth, number of splits and number of stages.
void add_walks(std::vector<GeneralPlan>& plans, GeneralShape shape, const GemmProblem& problem,
               const Card& card, std::size_t scratch_bytes) {
  const int bytes = size_of(problem.type);
  const int unit = mma_shape_of(bytes).depth;
  for (const int line_bytes : {64, 128, 192, 256, 496}) {
    const int depth = padded_part(problem.k, line_bytes / bytes / unit * unit, unit);
    if (std::exchange(shape.depth, depth) == depth) continue;
    for (const GeneralShape& walk :
         walks_of(shape, problem, card, scratch_bytes, general_max_stages)) {
      constexpr int widest_padding = 160;  // of a line of c
      const GeneralPlan plan = outline_general(problem, walk);
      if (plan.a.lines_at_once > 0 && plan.b.lines_at_once > 0 &&
          plan.shared_bytes + widest_padding * shape.rows <= card.shared_bytes_per_block)
        plans.push_back(plan);
    }
  }
}

/// What a warp does for a panel in one step.
struct PanelWork {
  double copies, shifts, lines;
};

PanelWork work_for(const Panel& panel, int side, const GeneralPlan& plan, int bytes) {
  const int lines = panel.lines_follow_k ? side : plan.shape.depth;
  const int line_bytes = (panel.lines_follow_k ? plan.shape.depth : side) * bytes;
  const bool is_misaligned = panel.misalignment_mask != 0;
  const int shifts = ceil_div(lines, plan.threads / 4) * ceil_div(line_bytes, 128);
  return {1.0 * ceil_div(lines, panel.lines_at_once), is_misaligned && bytes == 2 ? shifts : 0.0,
          lines * (is_misaligned ? 2.0 : 1.0)};
}

}  // namespace

std::vector<GeneralPlan> general_outlines(const GemmProblem& problem, const Card& card,
                                          std::size_t scratch_bytes) {
  const MmaShape mma_shape = mma_shape_of(size_of(problem.type));
  const auto kinds = warp_shapes(problem.type);
  const bool has_tensor_cores = has_tensor_cores_for(problem.type, card.architecture);
  const int first = has_tensor_cores ? 1 : 0;
  std::vector<GeneralPlan> plans;
  for (int index = first; index < (has_tensor_cores ? std::ssize(kinds) : 1); ++index) {
    for (const Warps warps : arrangements) {
      if (warps.rows * warps.cols > kinds[index].max_warps) continue;
      const Tile tile = kinds[index].tile;
      const int cols = padded_part(problem.n, warps.cols * tile.cols, mma_shape.cols);
      int last_rows = 0;
      // A small problem is spread over more blocks.
      for (int most = tile.rows; most >= (index == first ? mma_shape.rows : tile.rows); most /= 2) {
        const int rows = padded_part(problem.m, warps.rows * most, mma_shape.rows);
        const bool has_idle_warps =
            rows < warps.rows * mma_shape.rows || cols < warps.cols * mma_shape.cols;
        const bool is_last_resort = index == first && warps.rows == 2 && warps.cols == 2;
        const bool fits_lesser_tile = index > first &&
                                      rows <= warps.rows * kinds[index - 1].tile.rows &&
                                      cols <= warps.cols * kinds[index - 1].tile.cols;
        if (std::exchange(last_rows, rows) != rows && (!has_idle_warps || is_last_resort) &&
            !fits_lesser_tile)
          add_walks(plans, {index, warps.rows, warps.cols, rows, cols}, problem, card,
                    scratch_bytes);
      }
    }
  }
  return plans;
}

Estimate<33> estimate(const GemmProblem& problem, const GeneralPlan& plan, const Card& card) {
  const GeneralShape& shape = plan.shape;
  const int bytes = size_of(problem.type);
  const MmaShape mma_shape = mma_shape_of(bytes);
  const auto [m, n, k, batch, moved_bytes] = Sizes(problem);
  const bool is_split_k = shape.k_splits > 1;
  const bool loads_c = !problem.beta.is(0);
  const int warps = plan.threads / warp_size;
  const auto [blocks, waves] =
      Load(batch * plan.row_blocks * plan.col_blocks * shape.k_splits, plan.shared_bytes,
           warp_shapes(problem.type)[shape.warp_shape].resident_warps / warps, card);
  const double all_warps = blocks * warps;

  // Of one block, or of its busiest warp.
  const double steps = plan.split_steps;
  const double deep =
      std::min(steps * shape.depth / mma_shape.depth, std::ceil(k / mma_shape.depth));
  const int row_mmas = ceil_div(shape.rows / mma_shape.rows, shape.row_warps);
  const int col_mmas = ceil_div(shape.cols / mma_shape.cols, shape.col_warps);
  const PanelWork a = work_for(plan.a, shape.rows, plan, bytes);
  const PanelWork b = work_for(plan.b, shape.cols, plan, bytes);
  const double copies = steps * (a.copies + b.copies);
  const double shifts = steps * (a.shifts + b.shifts);
  const double fragments = deep * (row_mmas + col_mmas);
  const double output = row_mmas * col_mmas * bytes;
  const bool has_ends = has_ragged_ends(problem, plan);
  const double ends = has_ends ? 1.0 * shape.rows / warps : 0;

  return {&terms,
          bytes == 2 ? 0 : 1,
          {1,
           once_if(is_split_k),
           static_cast<double>(plan.scratch_bytes),
           steps,
           fragments,
           moved_bytes,
           has_ends ? batch * m * plan.col_blocks : 0,
           blocks * (m / plan.row_blocks + n / plan.col_blocks) * deep * mma_shape.depth * bytes,
           blocks * steps * (a.lines + b.lines),
           blocks * deep * std::ceil(m / mma_shape.rows) / plan.row_blocks *
               std::ceil(n / mma_shape.cols) / plan.col_blocks,
           blocks * deep * ceil_div(warps, 4) * row_mmas * col_mmas,
           all_warps,
           all_warps * steps,
           all_warps * copies,
           all_warps * shifts,
           all_warps * fragments,
           bytes == 4 ? all_warps * fragments : 0,
           all_warps * output,
           all_warps * ends,
           waves,
           waves * steps,
           waves * (steps - 1) / std::max(shape.stages - 1, 1),
           waves * copies,
           waves * shifts,
           waves * fragments,
           waves * output,
           waves * ends,
           loads_c && !is_split_k ? waves : 0,
           waves * share_at_ragged_edges(problem, plan),
           1.0 * std::max(plan.row_blocks, plan.col_blocks),
           padding_bytes(problem),
           once_if(problem.c.indirect),
           batch * m * n * bytes}};
}

GeneralPlan plan_general(const GemmProblem& given, const Card& card, std::size_t scratch_bytes) {
  const GemmProblem problem = transposed(given);
  GeneralShape best;
  double least = std::numeric_limits<double>::infinity();
  const auto consider = [&](const GeneralPlan& outline, double time) {
    if (time < least) std::tie(best, least) = std::pair(outline.shape, time);
  };
  for (const GeneralPlan& outline : general_outlines(problem, card, scratch_bytes))
    consider(outline, estimate(problem, outline, card).microseconds());
  for (const GeneralPlan& outline : warpgroup_outlines(problem, card, scratch_bytes))
    consider(outline, estimate_for_warpgroups(problem, outline, card).microseconds());
  if (best.depth == 0) refuse("k = {} is too long for a GPU", given.k);
  GeneralPlan plan = lay_out_general(given, best);
  plan.microseconds = least;
  return plan;
}

}  // namespace cliffless::plan
