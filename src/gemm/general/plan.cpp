#include "gemm/general/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "gemm/cublas/calls.hpp"
#include "gemm/warpgroup/plan.hpp"

namespace cliffless::plan {
namespace {

/// Of a, for `side` of its rows.
Panel lay_out_panel(const GemmProblem& problem, int side, const GeneralShape& shape) {
  const int bytes = size_of(problem.type);
  const Operand& a = problem.a;
  const bool follows_k = has_dense_rows(a, {problem.m, problem.k});
  const Reach whole = reach_of(a, problem.m, problem.k, problem.batch);
  Panel panel{.lines_follow_k = follows_k,
              .line_stride = (follows_k ? a.row_stride : a.col_stride) * bytes,
              .word_stride = (follows_k ? a.col_stride : a.row_stride) * bytes,
              .step_stride = a.col_stride * bytes * shape.depth,
              .lowest = whole.lowest * bytes,
              .highest = whole.highest * bytes};
  const bool is_aligned = alignment_of_lines(a, bytes) == vector_bytes;
  // A lane of the FMA tile meets every line, and so cannot keep to one misalignment.
  const bool takes_misalignment =
      bytes == 2 || warp_shapes(problem.type)[shape.warp_shape].tile.unit != Unit::fma;
  // Only the first line's first vector may then start before the operand.
  const bool ascends = panel.line_stride >= vector_bytes;
  const bool in_vectors =
      panel.word_stride == bytes && (is_aligned || (takes_misalignment && ascends));
  panel.word_bytes = in_vectors ? vector_bytes : bytes;
  if (in_vectors) panel.word_stride = vector_bytes;
  const bool is_misaligned = in_vectors && !is_aligned;
  if (is_misaligned) {
    panel.misalignment_mask = vector_bytes - 1;
    panel.misalignment_step = static_cast<int>(panel.line_stride % vector_bytes);
  }

  const int length = follows_k ? shape.depth : side;
  const int vectors = length * bytes / vector_bytes + (is_misaligned ? 1 : 0);
  // The pitches with which a warp's fragments fall in different banks.
  const int odd_unit = follows_k ? std::max(bytes / 4, 1) : std::min(bytes / 2, 2);
  panel.pitch = (ceil_div(vectors, odd_unit) | 1) * odd_unit * vector_bytes;
  panel.side_pitch = follows_k ? panel.pitch : bytes;
  panel.depth_pitch = follows_k ? bytes : panel.pitch;
  const int lines = follows_k ? side : shape.depth;
  panel.bytes = lines * panel.pitch;
  panel.reach = static_cast<std::uint32_t>(
      std::clamp<double>((lines - 1.0) * panel.line_stride, 0, UINT32_MAX));

  const int threads = shape.row_warps * shape.col_warps * warp_size;
  const int period = vector_bytes / std::gcd(panel.misalignment_step, vector_bytes);
  panel.words = Divisor(in_vectors ? vectors : length);
  panel.lines_at_once = threads / panel.words.value() / period * period;
  panel.pass_pitch = panel.lines_at_once * panel.pitch;
  panel.pass_stride = panel.lines_at_once * panel.line_stride;
  return panel;
}

/// c's block tile reuses the ring's memory.
int shared_bytes_for(const GeneralPlan& plan, int tile_bytes) {
  return std::max(plan.ring_bytes, plan.c_at + tile_bytes) +
         (plan.shape.warpgroups > 0 ? slab_alignment : 0);
}

}  // namespace

GeneralPlan outline_general(const GemmProblem& problem, const GeneralShape& shape) {
  GeneralPlan plan{
      .shape = shape,
      .row_warps = Divisor(shape.row_warps),
      .col_warps = Divisor(shape.col_warps),
      .threads = shape.row_warps * shape.col_warps * warp_size,
      .row_blocks = ceil_div(problem.m, shape.rows),
      .col_blocks = ceil_div(problem.n, shape.cols),
      .steps = static_cast<int>(ceil_div(problem.k, shape.depth)),
      .a = lay_out_panel(problem, shape.rows, shape),
      .b = lay_out_panel(transposed(problem), shape.cols, shape),
      .c = {},
      .scratch_bytes = shape.k_splits > 1 ? shape.k_splits * partial_sum_bytes(problem) : 0};
  plan.split_steps = ceil_div(plan.steps, shape.k_splits);
  plan.last_depth = static_cast<int>(problem.k - (plan.steps - std::int64_t{1}) * shape.depth);
  plan.stage_bytes =
      shape.warpgroups > 0 ? shape.warpgroups * warpgroup_stage_bytes : plan.a.bytes + plan.b.bytes;
  plan.ring_bytes = shape.stages * plan.stage_bytes;
  if (takes_turns(shape)) plan.c_at = std::min(shape.stages, early_stages) * plan.stage_bytes;
  plan.shared_bytes = shared_bytes_for(plan, shape.rows * shape.cols * size_of(problem.c_type()));
  return plan;
}

BlockTile lay_out_tile_of_c(const GemmProblem& problem, int rows, int cols, int threads) {
  LanePattern lanes{};
  for (int lane = 0; lane < warp_size; ++lane) lanes[lane] = {lane / 4, lane % 4 * 2};
  const Extent block_tile{std::min<std::int64_t>(rows, problem.m),
                          std::min<std::int64_t>(cols, problem.n)};
  return lay_out_block_tile(problem, problem.c, {problem.m, problem.n}, block_tile, lanes, threads);
}

int most_bytes_for_tile_of_c(const GemmProblem& problem, int rows, int cols) {
  constexpr int widest_padding = 160;
  return rows * (cols * size_of(problem.c_type()) + widest_padding) + 2 * vector_bytes;
}

GeneralPlan lay_out_general(const GemmProblem& given, const GeneralShape& shape) {
  const GemmProblem problem = transposed(given);
  GeneralPlan plan = outline_general(problem, shape);
  plan.c = lay_out_tile_of_c(problem, shape.rows, shape.cols, plan.threads);
  plan.shared_bytes = shared_bytes_for(plan, plan.c.bytes);
  return plan;
}

bool surely_fits(const GeneralPlan& outline, const GemmProblem& problem, const Card& card) {
  const int tile_bytes = most_bytes_for_tile_of_c(problem, outline.shape.rows, outline.shape.cols);
  return shared_bytes_for(outline, tile_bytes) <= card.shared_bytes_per_block;
}

int padded_part(std::int64_t length, int most, int unit) {
  return static_cast<int>(round_up(ceil_div(length, ceil_div(length, most)), unit));
}

bool set_walk(GeneralShape& shape, int walk, const GemmProblem& problem, const Card& card,
              std::size_t scratch_bytes) {
  const std::int64_t steps = ceil_div(problem.k, shape.depth);
  if (steps > max_steps) return false;
  const auto most_splits = static_cast<std::int64_t>(scratch_bytes / partial_sum_bytes(problem));
  const std::int64_t block_tiles =
      ceil_div(problem.m, shape.rows) * ceil_div(problem.n, shape.cols) * problem.batch.total;
  const auto [more_stages, aim] = std::div(walk, int{blocks_for_split_k.size()});
  const std::int64_t wanted =
      std::min(blocks_for_split_k.at(aim) * card.multiprocessors / block_tiles, most_splits);
  const std::int64_t split_steps = ceil_div(steps, std::max<std::int64_t>(wanted, 1));
  shape.k_splits = static_cast<int>(ceil_div(steps, split_steps));
  shape.stages = static_cast<int>(std::min<std::int64_t>(2 + more_stages, split_steps));
  return true;
}

bool has_ragged_ends(const GemmProblem& problem, const GeneralPlan& plan) {
  const Operand& c = problem.c;
  const bool is_span = plan.col_blocks == 1 && c.row_stride == problem.n;
  return !is_span && plan.shape.k_splits == 1 &&
         (c.row_stride * size_of(problem.c_type()) % sector_bytes != 0 ||
          (c.alignment < vector_bytes && !c.indirect));
}

double share_at_ragged_edges(const GemmProblem& problem, const GeneralPlan& plan) {
  const auto of = [&](const Operand& operand, std::int64_t blocks) {
    if (alignment_of_lines(operand, size_of(problem.type)) == vector_bytes) return 0.0;
    const bool is_its_own = operand.indirect || operand.batch_stride[0] == 0;
    return 1.0 / blocks / (is_its_own ? 1 : problem.batch.total) / plan.shape.k_splits;
  };
  return of(problem.a, plan.row_blocks) + of(problem.b, plan.col_blocks);
}

std::string describe(const GeneralPlan& plan) {
  const GeneralShape& shape = plan.shape;
  const std::string workers = shape.warpgroups > 0
                                  ? fmt::format("warpgroups: {}", shape.warpgroups)
                                  : fmt::format("{}x{} warps", shape.row_warps, shape.col_warps);
  return fmt::format(
      "{} steps of {}x{}x{} in {} stages; {}; {} bytes of shared memory; split-K: {}", plan.steps,
      shape.rows, shape.cols, shape.depth, shape.stages, workers, plan.shared_bytes,
      shape.k_splits);
}

}  // namespace cliffless::plan
