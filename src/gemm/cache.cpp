#include "gemm/cache.hpp"

#include <array>
#include <cstdint>

#include "gemm/general/algorithm.hpp"
#include "gemm/skinny/algorithm.hpp"
#include "gemm/staged/algorithm.hpp"
#include "support/memo.hpp"

namespace cliffless::plan {
namespace {

/// Everything that a planner reads.
using Key = std::array<std::int64_t, 37>;

Key key_of(const GemmProblem& problem, const Card& card, std::int64_t batch,
           std::size_t scratch_bytes) {
  Key key{};
  auto* next = key.begin();
  const auto add = [&next](auto... values) {
    ((*next++ = static_cast<std::int64_t>(values)), ...);
  };
  add(card.architecture, card.multiprocessors, card.shared_bytes_per_block,
      card.shared_bytes_per_multiprocessor, card.has_warpgroup_products, card.plans_for_latency);
  add(problem.type, problem.m, problem.n, problem.k, problem.beta.is(0), batch, scratch_bytes);
  // The outermost count matters only through `batch`.
  for (int d = 0; d + 1 < max_batch_dims; ++d)
    add(d + 1 < problem.batch.dims ? problem.batch.count[d] : 0);
  for (const Operand* operand : {&problem.a, &problem.b, &problem.c}) {
    add(operand->indirect ? -operand->alignment : operand->alignment, operand->row_stride,
        operand->col_stride);
    for (const std::int64_t stride : operand->batch_stride) add(stride);
  }
  return key;
}

/// Each caller has a table of its own. It is never destroyed: programs call us while they exit.
template <class Make>
auto remembered(const Key& key, const Make& make) {
  static auto& plans = *new Memo<decltype(make()), std::tuple_size_v<Key>>;
  return plans.get(key, make);
}

template <class Plan>
std::shared_ptr<const Plan> if_any(const std::shared_ptr<const std::optional<Plan>>& plan) {
  return plan->has_value() ? std::shared_ptr<const Plan>(plan, &**plan) : nullptr;
}

}  // namespace

std::shared_ptr<const StagedPlan> cached_plan_staged(const GemmProblem& problem, const Card& card) {
  const auto plan = remembered(key_of(problem, card, planned_batch(problem, card), 0),
                               [&] { return plan_staged(problem, card); });
  return if_any(plan);
}

std::shared_ptr<const DirectPlan> cached_plan_direct(const GemmProblem& problem, const Card& card) {
  const auto plan = remembered(key_of(problem, card, problem.batch.total, 0),
                               [&] { return plan_direct(problem, card); });
  return if_any(plan);
}

std::shared_ptr<const SkinnyPlan> cached_plan_skinny(const GemmProblem& problem, const Card& card,
                                                     std::size_t scratch_bytes) {
  const Key key = key_of(problem, card, problem.batch.total, scratch_bytes);
  const auto make = [&] { return plan_skinny(problem, card, scratch_bytes); };
  return remembered(key, make);
}

std::shared_ptr<const GeneralPlan> cached_plan_general(const GemmProblem& problem, const Card& card,
                                                       std::size_t scratch_bytes) {
  const Key key = key_of(problem, card, problem.batch.total, scratch_bytes);
  return remembered(key, [&] { return plan_general(problem, card, scratch_bytes); });
}

std::shared_ptr<const GemvPlan> cached_plan_gemv(const GemmProblem& problem, const Card& card,
                                                 std::size_t scratch_bytes) {
  const Key key = key_of(problem, card, problem.batch.total, scratch_bytes);
  return remembered(key, [&] { return plan_gemv(problem, card, scratch_bytes); });
}

}  // namespace cliffless::plan
