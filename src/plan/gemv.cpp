#include "plan/gemv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "plan/tile.hpp"

namespace cliffless::plan {
namespace {

/// The loads that a thread keeps in flight.
constexpr int loads_per_thread = 16;

int power_of_two_from(std::int64_t least, int most) {
  return static_cast<int>(
      std::bit_ceil(static_cast<std::uint64_t>(std::clamp<std::int64_t>(least, 1, most))));
}

/// For contiguous rows. A row gets the threads that can take it in one round of loads, up to a
/// warp, and more only where there are too few rows or too much in them for one block.
void arrange_along_k(GemvPlan& plan, const GemmProblem& problem, std::int64_t block_elements,
                     bool is_short) {
  plan.rows_per_thread = problem.m >= 3 && !is_short ? gemv_shared_rows : 1;
  const std::int64_t for_one_round = ceil_div(problem.k * plan.rows_per_thread, loads_per_thread);
  const std::int64_t rows = std::clamp<std::int64_t>(block_elements / problem.k, 1, problem.m);
  const int for_few_rows =
      gemv_max_threads / power_of_two_from(ceil_div(rows, plan.rows_per_thread), gemv_max_threads);
  const int for_coalescing = power_of_two_from(problem.k / 4, warp_size);
  plan.k_threads = std::max({std::min(power_of_two_from(for_one_round, gemv_max_threads),
                                      std::max(warp_size, for_few_rows)),
                             for_coalescing});
  plan.row_threads = static_cast<int>(std::min<std::int64_t>(
      gemv_max_threads / plan.k_threads, ceil_div(problem.m, plan.rows_per_thread)));
}

/// For contiguous columns. A block's part of a column is long enough to be read efficiently.
void arrange_across_rows(GemvPlan& plan, const GemmProblem& problem, std::int64_t block_elements,
                         bool is_short) {
  const int least_rows = (is_short ? 64 : 256) / size_of(problem.type);
  const std::int64_t aim =
      power_of_two_from(std::max<std::int64_t>(block_elements / problem.k, least_rows),
                        gemv_max_threads * gemv_shared_rows);
  const std::int64_t rows = problem.m <= aim ? problem.m : aim;
  plan.rows_per_thread = rows >= 64 ? gemv_shared_rows : 1;
  plan.row_threads = static_cast<int>(ceil_div(rows, plan.rows_per_thread));
  plan.k_threads = static_cast<int>(
      std::min<std::int64_t>(gemv_max_threads / plan.row_threads, ceil_div(problem.k, 4)));
}

void cut_k(GemvPlan& plan, const GemmProblem& problem, std::int64_t block_elements,
           std::int64_t full_card, std::size_t scratch_bytes) {
  const std::int64_t rows =
      std::min<std::int64_t>(plan.row_threads * plan.rows_per_thread, problem.m);
  const std::size_t bytes_per_slice =
      problem.m * problem.batch.total * std::max(size_of(problem.type), 4);
  const std::int64_t slices = std::min(
      {rows * problem.k / block_elements, full_card / (plan.row_blocks * problem.batch.total),
       static_cast<std::int64_t>(scratch_bytes / bytes_per_slice)});
  const int round = plan.k_threads * loads_per_thread / plan.rows_per_thread;
  plan.slice_length = round_up(ceil_div(problem.k, std::max<std::int64_t>(slices, 1)), round);
  plan.slices = static_cast<int>(ceil_div(problem.k, plan.slice_length));
  if (plan.slices > 1) plan.scratch_bytes = plan.slices * bytes_per_slice;
}

}  // namespace

GemvPlan plan_gemv(const GemmProblem& given, const DeviceFacts& facts, std::size_t scratch_bytes) {
  GemvPlan plan{.transposed = given.n > 1};
  const GemmProblem problem = plan.transposed ? transposed(given) : given;
  plan.along_k = problem.m == 1 ||
                 (problem.k > 1 && std::abs(problem.a.col_stride) < std::abs(problem.a.row_stride));

  const int bytes = size_of(problem.type);
  const double elements = static_cast<double>(problem.m) * static_cast<double>(problem.k) *
                          static_cast<double>(problem.batch.total);
  const double per_multiprocessor = elements / facts.multiprocessors;
  // Work that ends within some 20 µs is spread thinly, and spared the second kernel.
  const bool is_short = per_multiprocessor * bytes < (512 << 10);
  const auto block_elements = static_cast<std::int64_t>(
      std::clamp<double>(per_multiprocessor / 8, 2048, 128.0 * 1024 / bytes));
  (plan.along_k ? arrange_along_k : arrange_across_rows)(plan, problem, block_elements, is_short);
  plan.row_blocks = ceil_div(problem.m, plan.row_threads * plan.rows_per_thread);

  constexpr std::int64_t short_slice_bytes = 128 << 10;
  const bool is_one_slice_quick =
      is_short && plan.row_threads * plan.rows_per_thread * problem.k * bytes <= short_slice_bytes;
  cut_k(plan, problem, block_elements, 32 * facts.multiprocessors,
        is_one_slice_quick ? 0 : scratch_bytes);
  return plan;
}

std::optional<GemmProblem> rows_as_batch(const GemmProblem& given) {
  GemmProblem problem = given.n > 1 ? transposed(given) : given;
  Batch& batch = problem.batch;
  if (batch.dims > 0 || problem.a.indirect || problem.c.indirect || problem.a.col_stride != 1)
    return std::nullopt;
  batch = {.dims = 1, .total = problem.m, .count = {problem.m, 1, 1, 1}};
  for (Operand* operand : {&problem.a, &problem.c})
    operand->batch_stride[0] = std::exchange(operand->row_stride, 0);
  problem.m = 1;
  return problem;
}

std::string describe(const GemvPlan& plan) {
  return fmt::format("a block has {} threads with {} rows each by {} along k; slices of k: {}",
                     plan.row_threads, plan.rows_per_thread, plan.k_threads, plan.slices);
}

}  // namespace cliffless::plan
