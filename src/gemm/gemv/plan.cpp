#include "gemm/gemv/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "device/copy/block_tile_layout.hpp"
#include "gemm/cublas/calls.hpp"

namespace cliffless::plan {
namespace {

using enum Resource;

/// For halves and for wider types with contiguous rows; the same with contiguous columns; and for
/// Rows::four_adjacent and four_in_vectors.
constexpr std::array<Term<6>, 28> terms = {{
    {all, "launch", {0.235, 1.68, 1.24, 1.64, 1.24, 2.07}},
    {all, "second kernel", {2.36, 2.33, 2.12, 2.04, 2.58, 1.88}},
    {all, "bytes of partial sums", {2.46e-07, 4.39e-07, 2.33e-06, 6.86e-06, 3.39e-06, 1.83e-06}},
    {all, "rounds of the last block", {0.774, 0.203, 0.00963, 0.00167, 0.00301, 0.0136}},
    {all, "loads of the last wave", {0.000154, 0.000597, 0.000492, 0.000252, 0.000282, 6.91e-05}},
    {all, "warps of the last wave", {0.0291, 0.000219, 0.0122, 0.022, 0.0381, 0.0214}},
    {memory, "bytes", {2.78e-07, 2.89e-07, 2.64e-07, 2.99e-07, 1.49e-07, 1.07e-07}},
    {memory,
     "bytes that share a load of x",
     {1.49e-09, 6.14e-08, 3.73e-10, 7.48e-09, 1.49e-07, 1.07e-07}},
    {memory, "pieces", {1.51e-06, 7.38e-07, 3.46e-07, 2.76e-06, 3.47e-07, 7.11e-06}},
    {memory, "misaligned pieces", {1.52e-06, 9.46e-07, 3.36e-07, 1.11e-06, 1.85e-07, 7.04e-06}},
    {memory,
     "pieces of a warp's load",
     {1.63e-09, 1.34e-09, 2.14e-08, 9.86e-08, 1.37e-07, 3.17e-07}},
    {memory,
     "bytes that wait for a block's other warps",
     {2.29e-08, 8.48e-09, 2.61e-08, 5.64e-09, 5.08e-09, 8.67e-09}},
    {issue, "warps", {0.000965, 0.0138, 0.000445, 0.000235, 0.000991, 0.00232}},
    {issue, "warps with several rows", {0.00048, 0.00143, 0.0196, 0.000858, 0.000991, 0.00232}},
    {issue, "rounds", {0.0132, 0.00679, 0.00969, 0.000328, 0.000532, 0.0418}},
    {issue, "cache lines", {0.000238, 1.2e-06, 8.55e-05, 1.49e-05, 0.000596, 0.000758}},
    {issue, "loads of x", {0.000111, 7.53e-06, 0.00147, 2.38e-05, 4.68e-05, 0.00169}},
    {issue, "barriers", {0.0283, 0.000198, 0.00608, 0.000508, 0.00306, 0.00256}},
    {waiting, "blocks", {1.68, 0.544, 1.03, 0.61, 1.21, 0.391}},
    {waiting, "rounds", {0.0371, 0.254, 0.508, 0.315, 0.737, 0.559}},
    {waiting, "rounds with one row", {0.000964, 0.000581, 0.0109, 0.0009, 0, 0}},
    {waiting, "barriers", {0.149, 0.193, 0.0299, 0.0837, 0.029, 0.0748}},
    {waiting, "loads of y", {0.154, 0.0997, 0.117, 0.129, 0.0723, 0.18}},
    {memory, "bytes of padding", {8.64e-08, 2.97e-07, 3.71e-07, 3.15e-07, 6.07e-07, 0}},
    {all, "pointers", {0.767, 0.479, 0.124, 0.677, 0, 0}},
    {issue, "blocks", {0.0743, 0.0597, 0.079, 0.107, 0.0686, 0.0179}},
    {issue, "shuffles", {0.002, 0.00323, 0.00213, 0.00754, 0.000797, 0.000891}},
    {waiting, "loads", {0.000858, 0.00783, 0.000411, 0.0261, 0.000186, 0.0136}},
}};

bool has_wide_loads(Rows rows) {
  return rows == Rows::four_adjacent || rows == Rows::four_in_vectors;
}

int family_of(const GemmProblem& problem, const GemvPlan& plan) {
  if (has_wide_loads(plan.rows)) return plan.rows == Rows::four_adjacent ? 4 : 5;
  return int{!is_16_bit(problem.type)} + 2 * int{!plan.along_k};
}

int columns_in_flight(const GemvPlan& plan, const GemmProblem& problem) {
  return gemv_columns_in_flight(size_of(problem.type), plan.rows);
}

bool has_aligned_fours(const GemmProblem& problem) {
  const int bytes = size_of(problem.type);
  return problem.a.row_stride == 1 && problem.m % 4 == 0 &&
         alignment_of_lines(problem.a, bytes) >= std::min(4 * bytes, vector_bytes);
}

/// Wider elements gain nothing by vectors.
bool has_aligned_16_bit_rows(const GemmProblem& problem) {
  const int bytes = size_of(problem.type);
  return bytes == 2 && problem.a.col_stride == 1 && problem.b.row_stride == 1 &&
         problem.k * bytes % vector_bytes == 0 &&
         alignment_of_lines(problem.a, bytes) == vector_bytes &&
         alignment_of_lines(problem.b, bytes) == vector_bytes;
}

bool suits(Rows rows, const GemmProblem& problem, bool along_k) {
  if (rows == Rows::one) return true;
  if (rows == Rows::four_adjacent) return !along_k && has_aligned_fours(problem);
  return problem.m >= 3 &&
         (rows == Rows::four_apart || (along_k && has_aligned_16_bit_rows(problem)));
}

/// Adds `plan` with each sensible number of splits.
void add_split_k(std::vector<GemvPlan>& plans, GemvPlan plan, const GemmProblem& problem,
                 const Card& card, std::size_t scratch_bytes) {
  const std::size_t split_bytes = partial_sum_bytes(problem);
  const int round = plan.k_threads * columns_in_flight(plan, problem);
  plan.row_blocks = ceil_div(problem.m, plan.row_threads * count_of(plan.rows));
  plan.k_splits = 0;
  for (const int blocks_each : {0, 1, 2, 4, 8, 16, 32}) {
    const std::int64_t wanted =
        std::min(blocks_each * card.multiprocessors / (plan.row_blocks * problem.batch.total),
                 static_cast<std::int64_t>(scratch_bytes / split_bytes));
    plan.split_length = round_up(ceil_div(problem.k, std::max<std::int64_t>(wanted, 1)), round);
    const auto k_splits = static_cast<int>(ceil_div(problem.k, plan.split_length));
    if (std::exchange(plan.k_splits, k_splits) == k_splits) continue;
    plan.scratch_bytes = k_splits > 1 ? k_splits * split_bytes : 0;
    plans.push_back(plan);
  }
}

/// Gives a block about `threads`, of which `width` are neighbours in the contiguous direction.
/// Returns whether that makes sense.
bool arrange(GemvPlan& plan, const GemmProblem& problem, int threads, int width) {
  // Of threads that share their sectors.
  const int least_width = has_wide_loads(plan.rows) ? 2 : 8;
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

/// If only a few multiprocessors get a second long block, they end well after the rest. Random
/// cases meet that too seldom to fit a term.
double cost_of_stragglers(const GemmProblem& problem, const GemvPlan& plan, const Card& card) {
  constexpr double long_block_bytes = 128 << 10;
  const Sizes sizes(problem);
  const double blocks = sizes.batch * plan.row_blocks * plan.k_splits;
  const bool has_stragglers = blocks > card.multiprocessors &&
                              blocks < 1.5 * card.multiprocessors &&
                              sizes.moved_bytes > blocks * long_block_bytes;
  return has_stragglers ? 1.15 : 1;
}

}  // namespace

GemmProblem problem_for(const GemvPlan& plan, const GemmProblem& given) {
  GemmProblem problem = plan.transposed ? transposed(given) : given;
  if (plan.rows == Rows::four_in_vectors) {
    problem.a.col_stride = problem.b.row_stride = vector_bytes / size_of(problem.type);
    problem.k /= problem.a.col_stride;
  }
  return problem;
}

std::vector<GemvPlan> gemv_plans(const GemmProblem& given, const Card& card,
                                 std::size_t scratch_bytes) {
  GemvPlan plan{.transposed = given.n > 1};
  const GemmProblem plain = problem_for(plan, given);
  plan.along_k = has_dense_rows(plain.a, {plain.m, plain.k});
  std::vector<GemvPlan> plans;
  for (const Rows rows :
       {Rows::one, Rows::four_apart, Rows::four_adjacent, Rows::four_in_vectors}) {
    if (!suits(rows, plain, plan.along_k)) continue;
    plan.rows = rows;
    const GemmProblem problem = problem_for(plan, given);
    for (int threads = 2 * warp_size; threads <= gemv_max_threads(rows); threads *= 2) {
      for (int width = 1; width <= threads; width *= 2) {
        if (arrange(plan, problem, threads, width))
          add_split_k(plans, plan, problem, card, scratch_bytes);
      }
    }
  }
  return plans;
}

Estimate<28, 6> estimate(const GemmProblem& given, const GemvPlan& plan, const Card& card) {
  constexpr double line_bytes = 128;
  const auto is_whole_lines = [](double x) { return x == std::floor(x / line_bytes) * line_bytes; };
  const GemmProblem problem = problem_for(plan, given);
  const int bytes = plan.rows == Rows::four_in_vectors ? vector_bytes : size_of(problem.type);
  const double m = problem.m, k = problem.k, batch = problem.batch.total;
  const double moved = Sizes(given).moved_bytes;
  const bool has_several_rows = plan.rows != Rows::one;
  const int adjacent = plan.rows == Rows::four_adjacent ? 4 : 1;
  const bool loads_y = !problem.beta.is(0);
  const int warps = ceil_div(plan.row_threads * plan.k_threads, warp_size);
  const auto [blocks, waves] = Load(batch * plan.row_blocks * plan.k_splits, 0,
                                    gemv_resident_threads / warp_size / warps, card);
  const double all_warps = blocks * warps;

  // Of one block.
  const double rows = std::min(1.0 * plan.row_threads * count_of(plan.rows), m);
  const double cols = std::min(1.0 * plan.split_length, k);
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
          family_of(problem, plan),
          {1,
           once_if(plan.k_splits > 1),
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
           padding_bytes(given),
           once_if(problem.c.indirect),
           blocks,
           all_warps * count_of(plan.rows) * std::log2(plan.lanes_along_k),
           waves * steps * count_of(plan.rows)}};
}

GemvPlan plan_gemv(const GemmProblem& given, const Card& card, std::size_t scratch_bytes) {
  std::vector<GemvPlan> plans = gemv_plans(given, card, scratch_bytes);
  for (GemvPlan& plan : plans) {
    plan.microseconds =
        estimate(given, plan, card).microseconds() * cost_of_stragglers(given, plan, card);
  }
  return std::ranges::min(plans, {}, &GemvPlan::microseconds);
}

std::string describe(const GemvPlan& plan) {
  return fmt::format("a block has {} threads with {} rows each by {} along k{}; split-K: {}",
                     plan.row_threads, count_of(plan.rows), plan.k_threads,
                     plan.rows == Rows::four_in_vectors ? ", in vectors" : "", plan.k_splits);
}

}  // namespace cliffless::plan
