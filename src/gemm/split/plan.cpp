#include "gemm/split/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace cliffless::plan {
namespace {

/// So that 32 bits can count a line's elements, and a turn's tiles.
constexpr std::int64_t longest_side = 1 << 24;
constexpr std::int64_t most_pairs = 1 << 26;

/// Beyond the size of a and b.
constexpr double spare_bytes = 32e6;

SplitOperand operand_of(const Operand& operand, const Batch& batch, std::int64_t lines,
                        int strip_lines) {
  return {.lines = static_cast<int>(lines),
          .strip_lines = strip_lines,
          .strips = static_cast<int>(ceil_div(lines, strip_lines)),
          .is_shared = distinct_matrices(operand, batch) == 1};
}

void lay_out_scratch(SplitPlan& plan) {
  constexpr std::size_t alignment = 256;
  std::size_t used = alignment;  // for the verdict on the whole
  const auto take = [&](const SplitOperand& operand, std::size_t bytes_each) {
    const std::size_t bytes = bytes_each * (operand.is_shared ? 1 : plan.matrices_at_once);
    return std::exchange(used, used + round_up(bytes, alignment));
  };
  for (SplitOperand* operand : {&plan.a, &plan.b})
    operand->facts_at = take(*operand, sizeof(LineFacts) * operand->lines);
  plan.cleared_bytes = used;
  for (SplitOperand* operand : {&plan.a, &plan.b}) {
    operand->verdicts_at = take(*operand, sizeof(int) * operand->strips);
    operand->parts_at = take(*operand, std::size_t{split_line_bytes} * plan.steps * operand->lines);
  }
  plan.scratch_bytes = used;
}

}  // namespace

SplitPlan plan_split(const GemmProblem& problem, const Card& card, std::size_t scratch_bytes) {
  if (!card.has_warpgroup_products) return {"the split kernel needs sm_90a"};
  if (problem.k < shortest_split_sum) return {"k is too short to split"};
  if (std::max({problem.m, problem.n, problem.k}) > longest_side)
    return {"a side is too long to split"};

  const Batch& batch = problem.batch;
  SplitPlan plan{.a = operand_of(problem.a, batch, problem.m, split_pair_rows),
                 .b = operand_of(problem.b, batch, problem.n, split_side),
                 .steps = static_cast<int>(ceil_div(problem.k, split_depth))};
  const double lines = 1.0 * problem.m * distinct_matrices(problem.a, batch) +
                       1.0 * problem.n * distinct_matrices(problem.b, batch);
  const double limit =
      std::min<double>(sizeof(float) * lines * problem.k + spare_bytes, scratch_bytes);
  const std::int64_t pairs = std::int64_t{plan.a.strips} * plan.b.strips;
  if (pairs > most_pairs) return {"c is too large to split"};
  for (std::int64_t turns = ceil_div(batch.total, most_pairs / pairs);; turns *= 2) {
    plan.matrices_at_once = static_cast<int>(ceil_div(batch.total, turns));
    lay_out_scratch(plan);
    if (plan.scratch_bytes <= limit) break;
    if (plan.matrices_at_once == 1) return {"splitting would take too much scratch memory"};
  }
  return plan;
}

std::string describe(const SplitPlan& plan) {
  return fmt::format("{}x{} pairs of blocks, {} steps along k; matrices at once: {}", plan.a.strips,
                     plan.b.strips, plan.steps, plan.matrices_at_once);
}

}  // namespace cliffless::plan
