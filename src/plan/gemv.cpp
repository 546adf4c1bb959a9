#include "plan/gemv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "plan/box.hpp"

namespace cliffless::plan {
namespace {

constexpr int usual_threads = gemv_max_threads(gemv_shared_rows);

int power_of_two_from(std::int64_t least, int most) {
  return static_cast<int>(
      std::bit_ceil(static_cast<std::uint64_t>(std::clamp<std::int64_t>(least, 1, most))));
}

int columns_in_flight(const GemvPlan& plan, const GemmProblem& problem) {
  return gemv_columns_in_flight(size_of(problem.type), plan.rows_per_thread);
}

/// For contiguous rows. A row gets the threads that can take it in one round of loads, up to a
/// warp, and more only where there are too few rows or too much in them for one block.
void arrange_along_k(GemvPlan& plan, const GemmProblem& problem, std::int64_t block_elements,
                     bool is_short) {
  // A short vector stays in the L1 cache, and needs no sharing.
  const bool shares_vector = problem.type != Type::f32 || problem.k <= 1024 || problem.k > 16384;
  plan.rows_per_thread = problem.m >= 3 && shares_vector && !is_short ? gemv_shared_rows : 1;
  const std::int64_t for_one_round = ceil_div(problem.k, columns_in_flight(plan, problem));
  const std::int64_t rows = std::clamp<std::int64_t>(block_elements / problem.k, 1, problem.m);
  const int for_few_rows =
      usual_threads / power_of_two_from(ceil_div(rows, plan.rows_per_thread), usual_threads);
  const int for_coalescing = power_of_two_from(problem.k / 4, warp_size);
  plan.k_threads = std::max(
      std::min(power_of_two_from(for_one_round, usual_threads), std::max(warp_size, for_few_rows)),
      for_coalescing);
  plan.row_threads = static_cast<int>(std::min<std::int64_t>(
      usual_threads / plan.k_threads, ceil_div(problem.m, plan.rows_per_thread)));
}

/// For contiguous columns. A block's part of a column is long enough to be read efficiently.
void arrange_across_rows(GemvPlan& plan, const GemmProblem& problem, std::int64_t block_elements,
                         bool is_short) {
  const int least_rows = (is_short ? 64 : 512) / size_of(problem.type);
  const std::int64_t aim =
      power_of_two_from(std::max<std::int64_t>(block_elements / problem.k, least_rows),
                        usual_threads * gemv_shared_rows);
  const std::int64_t rows = problem.m <= aim ? problem.m : aim;
  plan.rows_per_thread = rows >= 64 ? gemv_shared_rows : 1;
  plan.row_threads = static_cast<int>(ceil_div(rows, plan.rows_per_thread));
  plan.k_threads = static_cast<int>(
      std::min<std::int64_t>(usual_threads / plan.row_threads, ceil_div(problem.k, 4)));
}

/// For contiguous columns that are about as long as the rows. One block on each multiprocessor
/// takes all of k, which spares the second kernel.
void arrange_in_one_wave(GemvPlan& plan, const GemmProblem& problem, int multiprocessors) {
  const std::int64_t share = ceil_div(problem.m * problem.batch.total, multiprocessors);
  const std::int64_t rows = round_up(share, sector_bytes / size_of(problem.type));
  plan.row_threads = static_cast<int>(std::min<std::int64_t>({rows, problem.m, usual_threads}));
  plan.k_threads = static_cast<int>(
      std::min<std::int64_t>(gemv_max_threads(1) / plan.row_threads, ceil_div(problem.k, 8)));
}

void cut_k(GemvPlan& plan, const GemmProblem& problem, std::int64_t block_elements,
           std::int64_t full_card, std::size_t scratch_bytes) {
  const std::int64_t rows =
      std::min<std::int64_t>(plan.row_threads * plan.rows_per_thread, problem.m);
  const std::size_t slice_bytes = partial_sum_bytes(problem);
  const std::int64_t slices = std::min({rows * problem.k / block_elements,
                                        full_card / (plan.row_blocks * problem.batch.total),
                                        static_cast<std::int64_t>(scratch_bytes / slice_bytes)});
  const int round = plan.k_threads * columns_in_flight(plan, problem);
  plan.slice_length = round_up(ceil_div(problem.k, std::max<std::int64_t>(slices, 1)), round);
  plan.slices = static_cast<int>(ceil_div(problem.k, plan.slice_length));
  if (plan.slices > 1) plan.scratch_bytes = plan.slices * slice_bytes;
}

}  // namespace

GemvPlan plan_gemv(const GemmProblem& given, const DeviceFacts& facts, std::size_t scratch_bytes) {
  GemvPlan plan{.transposed = given.n > 1};
  const GemmProblem problem = plan.transposed ? transposed(given) : given;
  plan.along_k = has_dense_rows(problem.a, {problem.m, problem.k});

  const int bytes = size_of(problem.type);
  const double elements = static_cast<double>(problem.m) * static_cast<double>(problem.k) *
                          static_cast<double>(problem.batch.total);
  const double per_multiprocessor = elements / facts.multiprocessors;
  // Work that ends within some 20 µs is spread thinly, and spared the second kernel.
  const bool is_short = per_multiprocessor * bytes < (512 << 10);
  const auto block_elements =
      static_cast<std::int64_t>(std::clamp<double>(per_multiprocessor / (is_short ? 3 : 8), 2048,
                                                   plan.along_k ? (128 << 10) / bytes : 32 << 10));
  const bool is_one_wave = !plan.along_k && per_multiprocessor * bytes < (1 << 20) &&
                           problem.k <= 4 * problem.m && problem.m <= 4 * problem.k;
  if (is_one_wave) {
    arrange_in_one_wave(plan, problem, facts.multiprocessors);
  } else {
    (plan.along_k ? arrange_along_k : arrange_across_rows)(plan, problem, block_elements, is_short);
  }
  const std::int64_t block_rows = plan.row_threads * plan.rows_per_thread;
  plan.row_blocks = ceil_div(problem.m, block_rows);

  constexpr std::int64_t short_slice_bytes = 128 << 10;
  const bool is_one_slice_quick =
      is_one_wave || (is_short && block_rows * problem.k * bytes <= short_slice_bytes);
  cut_k(plan, problem, block_elements, 32 * facts.multiprocessors,
        is_one_slice_quick ? 0 : scratch_bytes);
  return plan;
}

std::string describe(const GemvPlan& plan) {
  return fmt::format("a block has {} threads with {} rows each by {} along k; slices of k: {}",
                     plan.row_threads, plan.rows_per_thread, plan.k_threads, plan.slices);
}

}  // namespace cliffless::plan
