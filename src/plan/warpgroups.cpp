#include "plan/warpgroups.hpp"

#include <algorithm>
#include <cstdlib>

#include "plan/cublas_calls.hpp"

namespace cliffless::plan {
namespace {

using enum Resource;

/// For one, two and three warpgroups.
constexpr std::array<Term<3>, 22> terms = {{
    {all, "launch", {2.39, 2.37, 1.55}},
    {all, "second kernel", {1.64, 1.72, 1.51}},
    {all, "bytes of partial sums", {1.72e-06, 1.8e-06, 1.76e-06}},
    {all, "pointers", {1.27, 1.21, 1.43}},
    {all, "steps of the last block", {0.00329, 0.0182, 0.0161}},
    {memory, "bytes", {2.21e-07, 2.39e-07, 1.83e-07}},
    {memory, "cuts within a sector", {1.28e-05, 3.75e-05, 4.37e-05}},
    {cache, "bytes", {1.35e-05, 1.47e-05, 1.97e-06}},
    {cache, "misaligned lines", {3.15e-05, 5.68e-05, 0.000198}},
    {issue, "blocks", {0.492, 1.26, 2.57}},
    {issue, "steps", {0.0524, 0.177, 0.666}},
    {issue, "strips", {0.00639, 0.00691, 0.0186}},
    {issue, "shifted strips", {0.0587, 0.0602, 0.0512}},
    {issue, "elements of c", {1.45e-05, 9.08e-06, 3.72e-05}},
    {issue, "ends of lines", {0.00399, 0.00266, 0.00164}},
    {waiting, "blocks", {0.879, 0.742, 0.109}},
    {waiting, "steps", {0.271, 0.135, 0.0784}},
    {waiting, "steps that are not loaded ahead", {0.695, 0.895, 0.867}},
    {waiting, "steps with shifts", {0.387, 0.329, 0.104}},
    {waiting, "elements of c", {0.000136, 5.73e-05, 4.61e-05}},
    {waiting, "ends of lines", {0.00156, 0.00103, 0.00252}},
    {waiting, "loads of c", {1.5, 2.39, 4.08}},
}};

/// A strip's lines move in chunks, and their offsets fit an int.
bool suits_strips(const Operand& operand) {
  constexpr std::int64_t longest_stride = 1 << 24;
  const auto [along, across] = std::minmax(operand.row_stride, operand.col_stride);
  return along == 1 && across <= longest_stride;
}

/// What a block does for a panel in one step, on average.
struct PanelWork {
  PanelWork(const Operand& operand, const Panel& panel, double side, int most) {
    const double ragged = (most % strip_lines != 0 || side < most) ? 0.5 : 0;
    strips = panel.lines_follow_k ? side / strip_lines + ragged
                                  : 2 * std::min(std::ceil(1.0 * most / slab_side),
                                                 side / slab_side + (side < most ? 0.5 : 1));
    if (alignment_of_lines(operand, 2) == chunk_bytes) return;
    shifted_strips = strips;
    misaligned_lines = panel.lines_follow_k ? side : strips * strip_lines;
  }

  double strips, shifted_strips = 0, misaligned_lines = 0;
};

}  // namespace

std::vector<GeneralPlan> warpgroup_outlines(const GemmProblem& problem, const DeviceFacts& facts,
                                            std::size_t scratch_bytes) {
  std::vector<GeneralPlan> plans;
  if (!facts.has_warpgroup_products || size_of(problem.type) != 2 || !suits_strips(problem.a) ||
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
         walks_of(shape, problem, facts, scratch_bytes, warpgroup_max_stages))
      plans.push_back(outline_general(problem, walk));
  }
  return plans;
}

Estimate<22, 3> estimate_for_warpgroups(const GemmProblem& problem, const GeneralPlan& plan,
                                        const DeviceFacts& facts) {
  const GeneralShape& shape = plan.shape;
  const auto [m, n, k, batch, moved_bytes] = Sizes(problem);
  const bool is_sliced = shape.slices > 1;
  const auto [blocks, waves] =
      Load(batch * plan.row_blocks * plan.col_blocks * shape.slices, plan.shared_bytes,
           resident_warpgroup_blocks.at(shape.warpgroups - 1), facts);

  // Of one block.
  const double rows = m / plan.row_blocks;
  const double cols = n / plan.col_blocks;
  const double steps = plan.slice_steps;
  const GemmProblem likely = with_aligned_pointers(problem);  // as an allocator's are
  const PanelWork a(likely.a, plan.a, rows, shape.rows);
  const PanelWork b(likely.b, plan.b, cols, shape.cols);
  const double shifted = steps * (a.shifted_strips + b.shifted_strips);
  const double ends = has_ragged_ends(problem, plan) ? rows : 0;

  return {&terms,
          shape.warpgroups - 1,
          {1,
           once_if(is_sliced),
           static_cast<double>(plan.scratch_bytes),
           once_if(problem.c.indirect),
           steps,
           moved_bytes,
           batch * plan.row_blocks * plan.col_blocks * ends,
           blocks * (rows + cols) * 2 * k / shape.slices,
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
           problem.beta.is(0) || is_sliced ? 0 : waves}};
}

}  // namespace cliffless::plan
