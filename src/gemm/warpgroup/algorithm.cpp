#include "gemm/warpgroup/plan.hpp"

#include <algorithm>

#include "gemm/cublas/calls.hpp"

namespace cliffless::plan {
namespace {

using enum Resource;

/// For one, two and three warpgroups.
constexpr std::array<Term<3>, 26> terms = {{
    {all, "launch", {2.3, 1.72, 1.8}},
    {all, "second kernel", {1.39, 1.13, 0.872}},
    {all, "bytes of partial sums", {1.26e-06, 1.37e-06, 1.2e-06}},
    {all, "pointers", {0.783, 0.868, 1.06}},
    {all, "steps of the last block", {0.00235, 0.0155, 0.00815}},
    {memory, "bytes", {2.49e-07, 2.54e-07, 2.47e-07}},
    {memory, "cuts within a sector", {2.4e-05, 5.15e-05, 3.64e-05}},
    {cache, "bytes", {2.3e-07, 4.38e-07, 1.54e-06}},
    {cache, "misaligned lines", {0.00166, 0.00122, 0.000255}},
    {issue, "blocks", {0.446, 1.17, 2.32}},
    {issue, "steps", {0.081, 0.0785, 0.551}},
    {issue, "strips", {0.0289, 0.0471, 0.0309}},
    {issue, "shifted strips", {0.0111, 0.0276, 0.0478}},
    {issue, "elements of c", {6.2e-06, 5.68e-06, 3.54e-05}},
    {issue, "ends of lines", {0.0034, 0.00191, 0.00559}},
    {waiting, "blocks", {0.957, 1.41, 0.179}},
    {waiting, "steps", {0.232, 0.12, 0.0137}},
    {waiting, "steps that are not loaded ahead", {0.566, 0.947, 0.958}},
    {waiting, "steps with shifts", {0.443, 0.373, 0.0441}},
    {waiting, "elements of c", {3.59e-05, 2.66e-05, 3.28e-05}},
    {waiting, "ends of lines", {0.0146, 0.00948, 0.00118}},
    {waiting, "loads of c", {1.25, 1.83, 4.37}},
    {waiting, "ragged edges", {0.299, 0.358, 0.385}},
    {cache, "blocks that share a panel", {0.0062, 0.00905, 0.0185}},
    {memory, "bytes of padding", {4.15e-07, 6.69e-07, 1.66e-06}},
    {all, "sums of the last block", {0.000447, 0.000368, 0.000291}},
}};

/// A strip's lines move in vectors, and their offsets fit an int.
bool suits_strips(const Operand& operand) {
  constexpr std::int64_t longest_stride = 1 << 24;
  const auto [along, across] = std::minmax(operand.row_stride, operand.col_stride);
  return along == 1 && across <= longest_stride;
}

/// What a block does for a panel in one step, on average.
struct PanelWork {
  PanelWork(const Operand& operand, const Panel& panel, double side, int most) {
    const double ragged = side < most ? 0.5 : 0;
    strips = panel.lines_follow_k ? side / strip_lines + ragged
                                  : 2 * std::min(std::ceil(1.0 * most / slab_side),
                                                 side / slab_side + (side < most ? 0.5 : 1));
    if (alignment_of_lines(operand, 2) == vector_bytes) return;
    shifted_strips = strips;
    misaligned_lines = panel.lines_follow_k ? side : strips * strip_lines;
  }

  double strips, shifted_strips = 0, misaligned_lines = 0;
};

}  // namespace

std::vector<GeneralPlan> warpgroup_outlines(const GemmProblem& problem, const Card& card,
                                            std::size_t scratch_bytes) {
  std::vector<GeneralPlan> plans;
  if (!card.has_warpgroup_products || size_of(problem.type) != 2 || !suits_strips(problem.a) ||
      !suits_strips(problem.b))
    return plans;
  for (int warpgroups = 1; warpgroups <= std::ssize(resident_warpgroup_blocks); ++warpgroups) {
    const int side = warpgroups * slab_side;
    if (std::max(problem.m, problem.n) <= side - slab_side) break;
    const GeneralShape shape{.row_warps = 4 * warpgroups,
                             .rows = padded_part(problem.m, side, strip_lines),
                             .cols = padded_part(problem.n, side, strip_lines),
                             .depth = slab_side,
                             .warpgroups = warpgroups};
    for (const GeneralShape& walk :
         walks_of(shape, problem, card, scratch_bytes, warpgroup_max_stages))
      plans.push_back(outline_general(problem, walk));
  }
  return plans;
}

Estimate<26, 3> estimate_for_warpgroups(const GemmProblem& problem, const GeneralPlan& plan,
                                        const Card& card) {
  const GeneralShape& shape = plan.shape;
  const auto [m, n, k, batch, moved_bytes] = Sizes(problem);
  const bool is_split_k = shape.k_splits > 1;
  const auto [blocks, waves] =
      Load(batch * plan.row_blocks * plan.col_blocks * shape.k_splits, plan.shared_bytes,
           resident_warpgroup_blocks.at(shape.warpgroups - 1), card);

  // Of one block.
  const double rows = m / plan.row_blocks;
  const double cols = n / plan.col_blocks;
  const double steps = plan.split_steps;
  const GemmProblem likely = with_aligned_pointers(problem);  // as an allocator's are
  const PanelWork a(likely.a, plan.a, rows, shape.rows);
  const PanelWork b(likely.b, plan.b, cols, shape.cols);
  const double shifted = steps * (a.shifted_strips + b.shifted_strips);
  const double ends = has_ragged_ends(problem, plan) ? rows : 0;

  return {&terms,
          shape.warpgroups - 1,
          {1,
           once_if(is_split_k),
           static_cast<double>(plan.scratch_bytes),
           once_if(problem.c.indirect),
           steps,
           moved_bytes,
           batch * plan.row_blocks * plan.col_blocks * ends,
           blocks * (rows + cols) * 2 * k / shape.k_splits,
           blocks * steps * (a.misaligned_lines + b.misaligned_lines),
           blocks,
           blocks * steps,
           blocks * steps * (a.strips + b.strips),
           blocks * shifted,
           blocks * rows * cols,
           blocks * ends,
           waves,
           waves * steps,
           waves * (steps - 1) / std::max(shape.stages - 1, 1),
           shifted > 0 ? waves * steps : 0,
           waves * rows * cols,
           waves * ends,
           problem.beta.is(0) || is_split_k ? 0 : waves,
           waves * share_at_ragged_edges(problem, plan),
           1.0 * std::max(plan.row_blocks, plan.col_blocks),
           padding_bytes(problem),
           is_split_k ? rows * cols : 0}};
}

}  // namespace cliffless::plan
