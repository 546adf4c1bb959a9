#include "plan/gemm.hpp"

#include <algorithm>

#include "plan/staged_cache.hpp"

namespace cliffless::plan {
namespace {

/// Up to this side the staged kernel is the choice for any batch.
constexpr std::int64_t small_side = 64;

}  // namespace

GemmPlan plan_gemm(const GemmProblem& problem, const DeviceFacts& facts, bool (*has_cublas)()) {
  const bool is_small = std::max({problem.m, problem.n, problem.k}) <= small_side;
  const bool fills_card = problem.batch.total >= facts.multiprocessors;
  if (is_small || fills_card) {
    if (const auto& staged = cached_plan_staged(problem, facts)) {
      return {.kernel = Kernel::staged, .reason = "each product fits in shared memory", .staged = *staged};
    }
  }
  const CublasCalls calls = plan_cublas_calls(problem);
  if (calls.obstacle != nullptr) return {.kernel = Kernel::general, .reason = calls.obstacle};
  if (!has_cublas()) return {.kernel = Kernel::general, .reason = "cuBLAS could not be loaded"};
  return {.kernel = Kernel::cublas, .reason = "the products are large", .cublas = calls};
}

Plan describe(const GemmPlan& plan) {
  switch (plan.kernel) {
    case Kernel::staged: return {"staged", std::string(plan.reason) + "; " + describe(plan.staged)};
    case Kernel::cublas: return {"cublas", plan.reason};
    case Kernel::general: break;
  }
  return {"general", plan.reason};
}

}  // namespace cliffless::plan
