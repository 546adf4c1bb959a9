#include "plan/gemv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "plan/box.hpp"
#include "plan/cublas_calls.hpp"

namespace cliffless::plan {
namespace {

using enum Resource;

/// For contiguous rows and for contiguous columns; then for Rows::four_adjacent and four_in_chunks.
constexpr std::array<Term<4>, 26> terms = {{
    {all, "launch", {1.56, 1.58, 2.62, 1.56}},
    {all, "second kernel", {2.29, 2.13, 1.76, 2.29}},
    {all, "bytes of partial sums", {8.76e-08, 2.93e-06, 2.1e-06, 8.76e-08}},
    {all, "rounds of the last block", {0.318, 0.00324, 0.00506, 0.318}},
    {all, "loads of the last wave", {0.000414, 0.00042, 1.55e-05, 0.000414}},
    {all, "warps of the last wave", {0.000398, 0.000331, 0.0118, 0.000398}},
    {memory, "bytes", {2.78e-07, 2.79e-07, 1.58e-07, 2.78e-07}},
    {memory, "bytes that share a load of x", {1.15e-07, 3.09e-08, 1.58e-07, 1.15e-07}},
    {memory, "pieces", {1.07e-06, 1.9e-06, 4.63e-07, 1.07e-06}},
    {memory, "misaligned pieces", {1.05e-06, 4.78e-07, 4.35e-07, 1.05e-06}},
    {memory, "pieces of a warp's load", {1.22e-09, 6.76e-09, 2.09e-07, 1.22e-09}},
    {memory, "bytes that wait for a block's other warps", {6.13e-09, 2.45e-09, 1.83e-09, 6.13e-09}},
    {issue, "warps", {0.0409, 0.0419, 0.0297, 0.0409}},
    {issue, "warps with several rows", {0.0229, 0.0426, 0.0297, 0.0229}},
    {issue, "rounds", {0.0147, 0.00718, 0.0321, 0.0147}},
    {issue, "cache lines", {7.81e-07, 4.03e-06, 9.77e-05, 7.81e-07}},
    {issue, "loads of x", {0.000656, 0.00176, 7.06e-05, 0.000656}},
    {issue, "barriers", {0.00252, 0.00123, 0.000209, 0.00252}},
    {waiting, "blocks", {0.518, 0.66, 0.157, 0.518}},
    {waiting, "rounds", {0.206, 0.452, 0.532, 0.206}},
    {waiting, "rounds with one row", {0.000687, 0.000779, 0, 0.000687}},
    {waiting, "barriers", {0.269, 0.1, 0.0543, 0.269}},
    {waiting, "loads of y", {0.551, 0.561, 0.182, 0.551}},
    {cache, "bytes of the busiest multiprocessor", {7.79e-07, 6.56e-07, 1.86e-06, 7.79e-07}},
    {memory, "bytes of padding", {3.3e-07, 3.12e-07, 1.78e-06, 3.3e-07}},
    {all, "pointers", {1.05, 0.922, 0, 1.05}},
}};

int columns_in_flight(const GemvPlan& plan, const GemmProblem& problem) {
  return gemv_columns_in_flight(size_of(problem.type), plan.rows);
}

bool has_aligned_fours(const GemmProblem& problem) {
  const int bytes = size_of(problem.type);
  return problem.a.row_stride == 1 && problem.m % 4 == 0 &&
         alignment_of_lines(problem.a, bytes) >= std::min(4 * bytes, chunk_bytes);
}

bool has_aligned_rows(const GemmProblem& problem) {
  const int bytes = size_of(problem.type);
  return problem.a.col_stride == 1 && problem.b.row_stride == 1 &&
         problem.k * bytes % chunk_bytes == 0 &&
         alignment_of_lines(problem.a, bytes) == chunk_bytes &&
         alignment_of_lines(problem.b, bytes) == chunk_bytes;
}

bool suits(Rows rows, const GemmProblem& problem, bool along_k) {
  if (rows == Rows::one) return true;
  if (rows == Rows::four_adjacent) return !along_k && has_aligned_fours(problem);
  return problem.m >= 3 && (rows == Rows::four_apart || (along_k && has_aligned_rows(problem)));
}

/// Adds `plan` with each sensible number of slices.
void add_slicings(std::vector<GemvPlan>& plans, GemvPlan plan, const GemmProblem& problem,
                  const DeviceFacts& facts, std::size_t scratch_bytes) {
  const std::size_t slice_bytes = partial_sum_bytes(problem);
  const int round = plan.k_threads * columns_in_flight(plan, problem);
  plan.row_blocks = ceil_div(problem.m, plan.row_threads * count_of(plan.rows));
  plan.slices = 0;
  for (const int blocks_each : {0, 1, 2, 4, 8, 16, 32}) {
    const std::int64_t wanted =
        std::min(blocks_each * facts.multiprocessors / (plan.row_blocks * problem.batch.total),
                 static_cast<std::int64_t>(scratch_bytes / slice_bytes));
    plan.slice_length = round_up(ceil_div(problem.k, std::max<std::int64_t>(wanted, 1)), round);
    const auto slices = static_cast<int>(ceil_div(problem.k, plan.slice_length));
    if (std::exchange(plan.slices, slices) == slices) continue;
    plan.scratch_bytes = slices > 1 ? slices * slice_bytes : 0;
    plans.push_back(plan);
  }
}

/// Gives a block about `threads`, of which `width` are neighbours in the contiguous direction.
/// Returns whether that makes sense.
bool arrange(GemvPlan& plan, const GemmProblem& problem, int threads, int width) {
  // Of threads that share their sectors.
  const int least_width = plan.rows >= Rows::four_adjacent ? 2 : 8;
  const std::int64_t row_groups = ceil_div(problem.m, count_of(plan.rows));
  const std::int64_t length = plan.along_k ? problem.k : row_groups;
  const std::int64_t across = plan.along_k ? row_groups : ceil_div(problem.k, 2);
  if (width >= 2 * length || (width < least_width && (plan.along_k ? 8 * width : width) < length))
    return false;
  if (!plan.along_k) width = static_cast<int>(std::min<std::int64_t>(width, length));
  const auto height = static_cast<int>(std::min<std::int64_t>(threads / width, across));
  plan.row_threads = plan.along_k ? height : width;
  plan.k_threads = plan.along_k ? width : height;
  const bool tiles_warp = width <= warp_size && warp_size % width == 0;
  const int across_warp = tiles_warp ? warp_size / width : 1;
  plan.lanes_along_k = plan.along_k ? std::min(width, warp_size) : across_warp;
  return threads == 2 * warp_size || 2 * width * height > threads;
}

}  // namespace

GemmProblem problem_for(const GemvPlan& plan, const GemmProblem& given) {
  GemmProblem problem = plan.transposed ? transposed(given) : given;
  if (plan.rows == Rows::four_in_chunks) {
    problem.a.col_stride = problem.b.row_stride = chunk_bytes / size_of(problem.type);
    problem.k /= problem.a.col_stride;
  }
  return problem;
}

std::vector<GemvPlan> gemv_plans(const GemmProblem& given, const DeviceFacts& facts,
                                 std::size_t scratch_bytes) {
  GemvPlan plan{.transposed = given.n > 1};
  const GemmProblem plain = problem_for(plan, given);
  plan.along_k = has_dense_rows(plain.a, {plain.m, plain.k});
  std::vector<GemvPlan> plans;
  for (const Rows rows : {Rows::one, Rows::four_apart, Rows::four_adjacent, Rows::four_in_chunks}) {
    if (!suits(rows, plain, plan.along_k)) continue;
    plan.rows = rows;
    const GemmProblem problem = problem_for(plan, given);
    for (int threads = 2 * warp_size; threads <= gemv_max_threads(rows); threads *= 2) {
      for (int width = 1; width <= threads; width *= 2) {
        if (arrange(plan, problem, threads, width))
          add_slicings(plans, plan, problem, facts, scratch_bytes);
      }
    }
  }
  return plans;
}

Estimate<26, 4> estimate(const GemmProblem& given, const GemvPlan& plan, const DeviceFacts& facts) {
  constexpr double line_bytes = 128;
  const auto is_whole_lines = [](double x) { return x == std::floor(x / line_bytes) * line_bytes; };
  const GemmProblem problem = problem_for(plan, given);
  const int bytes = plan.rows == Rows::four_in_chunks ? chunk_bytes : size_of(problem.type);
  const double m = problem.m, k = problem.k, batch = problem.batch.total;
  const double moved = Sizes(given).moved_bytes;
  const bool has_several_rows = plan.rows != Rows::one;
  const int adjacent = plan.rows == Rows::four_adjacent ? 4 : 1;
  const bool loads_y = !problem.beta.is(0);
  const int warps = ceil_div(plan.row_threads * plan.k_threads, warp_size);
  const auto [blocks, waves] = Load(batch * plan.row_blocks * plan.slices, 0,
                                    gemv_resident_threads / warp_size / warps, facts);
  const double all_warps = blocks * warps;

  // Of one block.
  const double rows = std::min(1.0 * plan.row_threads * count_of(plan.rows), m);
  const double cols = std::min(1.0 * plan.slice_length, k);
  const double steps = cols / plan.k_threads;
  const double rounds = std::ceil(steps / columns_in_flight(plan, problem));
  const unsigned to_add = ceil_div(plan.k_threads, plan.lanes_along_k);
  const double barriers = ceil_div(std::bit_width(to_add - 1), 2);
  const bool is_whole = plan.along_k ? cols == k : rows == m;
  const double line = plan.along_k ? cols : rows;
  const double piece = bytes * (is_whole ? rows * cols : line);

  // Of a warp's load.
  const double stride =
      size_of(problem.type) * std::abs(plan.along_k ? problem.a.row_stride : problem.a.col_stride);
  const bool is_aligned = is_whole_lines(stride) && problem.a.alignment == 16;
  const double lanes = std::min(plan.along_k ? plan.k_threads : plan.row_threads, warp_size);
  const double run = lanes * adjacent * bytes / line_bytes;
  const double run_lines = std::ceil(run) + (is_aligned ? 0 : std::min(run, 1.0));
  const double lines =
      std::max(warp_size / lanes * std::min(stride / line_bytes, run_lines), std::ceil(run));

  const double loads = all_warps * steps * count_of(plan.rows) / adjacent * lines;
  return {&terms,
          plan.rows >= Rows::four_adjacent ? static_cast<int>(plan.rows) : int{!plan.along_k},
          {1,
           once_if(plan.slices > 1),
           static_cast<double>(plan.scratch_bytes),
           rounds,
           loads / waves,
           all_warps / waves,
           moved,
           has_several_rows ? moved : 0,
           moved / piece,
           is_aligned && is_whole_lines(piece) ? 0 : moved / piece,
           moved / (lanes * adjacent * bytes),
           moved * warps / rounds,
           all_warps,
           has_several_rows ? all_warps : 0,
           all_warps * rounds,
           loads,
           all_warps * steps,
           all_warps * barriers,
           waves,
           waves * rounds,
           has_several_rows ? 0 : waves * rounds,
           waves * barriers,
           loads_y ? waves * count_of(plan.rows) : 0,
           blocks * rows * cols * bytes,
           padding_bytes(given),
           once_if(problem.c.indirect)}};
}

GemvPlan plan_gemv(const GemmProblem& given, const DeviceFacts& facts, std::size_t scratch_bytes) {
  std::vector<GemvPlan> plans = gemv_plans(given, facts, scratch_bytes);
  for (GemvPlan& plan : plans) {
    plan.microseconds = estimate(given, plan, facts).microseconds();
  }
  return std::ranges::min(plans, {}, &GemvPlan::microseconds);
}

std::string describe(const GemvPlan& plan) {
  return fmt::format("a block has {} threads with {} rows each by {} along k{}; slices of k: {}",
                     plan.row_threads, count_of(plan.rows), plan.k_threads,
                     plan.rows == Rows::four_in_chunks ? ", in chunks" : "", plan.slices);
}

}  // namespace cliffless::plan
