#include "plan/gemm.hpp"

#include <algorithm>
#include <array>

#include "plan/cache.hpp"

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

/// The staged kernel overlaps loads and work only between blocks.
bool is_among_many(const StagedPlan& plan, const DeviceFacts& facts) {
  return 4 * plan.shared_bytes <= facts.shared_bytes_per_multiprocessor;
}

/// The GEMV kernel starts sooner and streams a little faster than the skinny one, but it loads
/// single elements, and pays for each row's sum and each element of y.
bool suits_gemv(const GemmProblem& given) {
  const GemmProblem problem = given.n > 1 ? transposed(given) : given;
  const int bytes = size_of(problem.type);
  const double megabytes_each = 1e-6 * bytes * problem.m * problem.k;
  const double megabytes = megabytes_each * problem.batch.total;
  if (megabytes < (bytes == 2 ? 4 : 8) || megabytes_each < 0.01) return true;
  if (bytes == 2 || problem.k <= (problem.beta.is(0) ? 2 : 8)) return false;
  if (has_dense_rows(problem.a, {problem.m, problem.k}))
    return problem.k > (problem.beta.is(0) ? 400 : 700);
  return bytes == 4 || problem.m > 128 || megabytes < 64;
}

/// Hopper's cuBLAS streams aligned halves with two long sides faster than the skinny kernel does,
/// unless k is tiny, or one side dwarfs the others.
bool is_quicker_in_cublas(const GemmProblem& problem, const DeviceFacts& facts) {
  std::array sides = {problem.m, problem.n, problem.k};
  std::ranges::sort(sides);
  const auto [shortest, middle, longest] = sides;
  const double megabytes = 2e-6 * middle * longest * problem.batch.total;
  if (size_of(problem.type) != 2 || facts.architecture < 90 || megabytes < 1 ||
      middle <= skinny_side || alignment_for_cublas(problem) < 16)
    return false;
  if (problem.k == shortest) return problem.k >= 8 && longest <= 32768 && problem.beta.is(0);
  return longest <= 32768 || middle >= 128;
}

}  // namespace

GemmPlan plan_gemm(const GemmProblem& problem, const DeviceFacts& facts,
                   const Resources& resources) {
  const std::int64_t shortest = std::min({problem.m, problem.n, problem.k});
  const bool is_small = std::max({problem.m, problem.n, problem.k}) <= small_side;
  const bool fills_card = problem.batch.total >= facts.multiprocessors;
  const bool has_vector = std::min(problem.m, problem.n) == 1 && problem.k > 0;
  const bool may_stage =
      has_vector ? fills_card && problem.k <= longest_staged_sum : fills_card || is_small;
  const StagedPlan* staged = may_stage ? cached_plan_staged(problem, facts) : nullptr;
  const auto as_staged = [&] {
    return GemmPlan{
        .kernel = Kernel::staged, .reason = "each product fits in shared memory", .staged = staged};
  };
  if (staged != nullptr &&
      (is_small || keeps_up(*staged, problem) || (shortest < 16 && is_among_many(*staged, facts))))
    return as_staged();
  if (has_vector && suits_gemv(problem)) {
    return {.kernel = Kernel::gemv,
            .reason = "a matrix times a vector",
            .gemv = cached_plan_gemv(problem, facts, resources.scratch_bytes)};
  }
  if (shortest <= skinny_side) {
    if (is_quicker_in_cublas(problem, facts)) {
      const CublasCalls calls = plan_cublas_calls(problem, resources.scratch_bytes);
      if (calls.obstacle == nullptr && resources.has_cublas())
        return {.kernel = Kernel::cublas, .reason = "the halves are aligned", .cublas = calls};
    }
    return {.kernel = Kernel::skinny,
            .reason = "a side is short",
            .skinny = &cached_plan_skinny(problem, facts, resources.scratch_bytes)};
  }
  if (is_small)
    return {.kernel = Kernel::general, .reason = "this card's shared memory cannot hold a product", .general = &cached_plan_general(problem, facts, resources.scratch_bytes)};

  const SplitPlan split =
      problem.may_split ? plan_split(problem, facts, resources.large_scratch_bytes) : SplitPlan{};
  if (problem.may_split && split.obstacle == nullptr)
    return {.kernel = Kernel::split, .reason = "the products are large", .split = split};
  if (const auto packing = plan_packing(problem, facts, resources.large_scratch_bytes);
      packing && staged == nullptr && resources.has_cublas()) {
    return {.kernel = Kernel::packed,
            .reason = "the products are large, and cuBLAS gets aligned copies",
            .split = split,
            .packing = *packing};
  }
  CublasCalls calls = plan_cublas_calls(problem, resources.scratch_bytes);
  if (calls.obstacle == nullptr && !resources.has_cublas())
    calls.obstacle = "the products are large, and cuBLAS is not at hand";
  if (calls.obstacle == nullptr)
    return {.kernel = Kernel::cublas,
            .reason = "the products are large",
            .split = split,
            .cublas = calls};
  if (staged != nullptr) return as_staged();
  return {.kernel = Kernel::general, .reason = calls.obstacle, .general = &cached_plan_general(problem, facts, resources.scratch_bytes), .split = split};
}

Plan describe(const GemmPlan& plan) {
  std::string reason = plan.reason;
  if (plan.split.obstacle != nullptr) reason += std::string("; ") + plan.split.obstacle;
  const auto with_details = [&](const char* kernel, const auto& details) {
    return Plan{kernel, reason + "; " + describe(details), false, details.scratch_bytes};
  };
  switch (plan.kernel) {
    case Kernel::staged: return {"staged", reason + "; " + describe(*plan.staged)};
    case Kernel::gemv: return with_details("gemv", plan.gemv);
    case Kernel::skinny: return with_details("skinny", *plan.skinny);
    case Kernel::split: return with_details("split", plan.split);
    case Kernel::packed: return with_details("packed", plan.packing);
    case Kernel::general: return with_details("general", *plan.general);
    case Kernel::cublas: break;
  }
  return {"cublas", reason};
}

}  // namespace cliffless::plan
