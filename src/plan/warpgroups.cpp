#include "plan/warpgroups.hpp"

#include <algorithm>
#include <cstdlib>

#include "plan/cublas_calls.hpp"

namespace cliffless::plan {
namespace {

using enum Resource;

/// For one, two and three warpgroups.
constexpr std::array<Term<3>, 22> terms = {{
    {all, "launch", {3, 3, 3}},
    {all, "second kernel", {1.4, 1.4, 1.4}},
    {all, "bytes of partial sums", {2e-6, 2e-6, 2e-6}},
    {all, "pointers", {0.5, 0.5, 0.5}},
    {all, "steps of the last block", {0.01, 0.01, 0.01}},
    {memory, "bytes", {3e-7, 3e-7, 3e-7}},
    {memory, "cuts within a sector", {3e-5, 3e-5, 3e-5}},
    {cache, "bytes", {1e-5, 1e-5, 1e-5}},
    {cache, "misaligned lines", {1e-4, 1e-4, 1e-4}},
    {issue, "blocks", {0.1, 0.4, 0.9}},
    {issue, "steps", {0.1, 0.3, 0.6}},
    {issue, "strips", {0.001, 0.001, 0.001}},
    {issue, "shifted strips", {0.02, 0.02, 0.02}},
    {issue, "elements of c", {1e-5, 1e-5, 1e-5}},
    {issue, "ends of lines", {1e-3, 1e-3, 1e-3}},
    {waiting, "blocks", {1, 1, 1}},
    {waiting, "steps", {0.1, 0.1, 0.1}},
    {waiting, "steps that are not loaded ahead", {0.3, 0.3, 0.3}},
    {waiting, "steps with shifts", {0.1, 0.1, 0.1}},
    {waiting, "elements of c", {1e-5, 1e-5, 1e-5}},
    {waiting, "ends of lines", {1e-3, 1e-3, 1e-3}},
    {waiting, "loads of c", {1, 1, 1}},
}};

/// A strip's lines move in chunks, and their offsets fit an int.
bool suits_strips(const Operand& operand) {
  constexpr std::int64_t longest_stride = 1 << 24;
  const auto [along, across] = std::minmax(operand.row_stride, operand.col_stride);
  return along == 1 && across <= longest_stride;
}

/// Pointers of unknown alignment mostly come from an allocator.
bool is_likely_aligned(Operand operand) {
  if (operand.indirect) operand.alignment = chunk_bytes;
  return alignment_of_lines(operand, 2) == chunk_bytes;
}

/// What a block does for a panel in one step, on average.
struct PanelWork {
  PanelWork(const Operand& operand, const Panel& panel, double side, int most) {
    const double ragged = (most % strip_lines != 0 || side < most) ? 0.5 : 0;
    strips = panel.lines_follow_k ? side / strip_lines + ragged
                                  : 2 * std::min(std::ceil(1.0 * most / slab_side),
                                                 side / slab_side + (side < most ? 0.5 : 1));
    if (is_likely_aligned(operand)) return;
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
  const PanelWork a(problem.a, plan.a, rows, shape.rows);
  const PanelWork b(problem.b, plan.b, cols, shape.cols);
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
