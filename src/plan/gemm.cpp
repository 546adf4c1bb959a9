#include "plan/gemm.hpp"

#include <algorithm>

#include "plan/staged_cache.hpp"

namespace cliffless::plan {
namespace {

/// Up to this side the staged kernel is the choice for any batch.
constexpr std::int64_t small_side = 64;

/// With a vector, the staged kernel gives each sum to one thread: a longer one leaves the rest
/// idle.
constexpr std::int64_t longest_staged_sum = 256;

/// Past that side, whether the staged kernel is expected to keep up with memory.
bool keeps_up(const StagedPlan& plan, const GemmProblem& problem) {
  constexpr double bytes_per_cycle = 13;  // of one multiprocessor, on the card of the cost model
  const std::int64_t elements = problem.m * problem.k + problem.k * problem.n +
                                problem.m * problem.n * (problem.beta.is(0) ? 1 : 2);
  return plan.costs.cycles() * bytes_per_cycle <
         0.85 * static_cast<double>(elements * size_of(problem.type));
}

}  // namespace

std::optional<GemmProblem> recast(const GemmProblem& problem) {
  // The GEMV kernel spends more on adding up a short row's threads than on loading the row.
  constexpr std::int64_t many_rows = 1 << 14;
  const bool has_short_sums =
      std::min(problem.m, problem.n) == 1 && problem.k <= longest_staged_sum;
  return has_short_sums && problem.m * problem.n >= many_rows ? rows_as_batch(problem)
                                                              : std::nullopt;
}

GemmPlan plan_gemm(const GemmProblem& problem, const DeviceFacts& facts,
                   const Resources& resources) {
  const bool is_small = std::max({problem.m, problem.n, problem.k}) <= small_side;
  const bool fills_card = problem.batch.total >= facts.multiprocessors;
  const bool has_vector = std::min(problem.m, problem.n) == 1 && problem.k > 0;
  const bool suits_staging = !has_vector || problem.k <= longest_staged_sum;
  const bool may_stage = is_small || (fills_card && suits_staging);
  const StagedPlan* staged = may_stage ? cached_plan_staged(problem, facts) : nullptr;
  const auto as_staged = [&] {
    return GemmPlan{
        .kernel = Kernel::staged, .reason = "each product fits in shared memory", .staged = staged};
  };
  // cuBLAS's tiles are mostly empty on a product with a short side.
  const bool is_thin = std::min({problem.m, problem.n, problem.k}) < 16;
  if (staged != nullptr && (is_small || is_thin || keeps_up(*staged, problem))) return as_staged();
  if (has_vector) {
    return {.kernel = Kernel::gemv,
            .reason = "a matrix times a vector",
            .gemv = plan_gemv(problem, facts, resources.scratch_bytes)};
  }
  if (is_small)
    return {.kernel = Kernel::general, .reason = "this card's shared memory cannot hold a product"};

  CublasCalls calls = plan_cublas_calls(problem, resources.scratch_bytes);
  if (calls.obstacle == nullptr && !resources.has_cublas())
    calls.obstacle = "cuBLAS could not be loaded";
  if (calls.obstacle == nullptr)
    return {.kernel = Kernel::cublas, .reason = "the products are large", .cublas = calls};
  if (staged != nullptr) return as_staged();
  return {.kernel = Kernel::general, .reason = calls.obstacle};
}

Plan describe(const GemmPlan& plan) {
  switch (plan.kernel) {
    case Kernel::staged:
      return {"staged", std::string(plan.reason) + "; " + describe(*plan.staged)};
    case Kernel::gemv: return {"gemv", std::string(plan.reason) + "; " + describe(plan.gemv)};
    case Kernel::cublas: return {"cublas", plan.reason};
    case Kernel::general: break;
  }
  return {"general", plan.reason};
}

}  // namespace cliffless::plan
