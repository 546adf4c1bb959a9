#include "plan/wins.hpp"

#include <algorithm>

#include "plan/rivals.hpp"

namespace cliffless::plan {
namespace {

/// cuBLAS's fastest kernels take halves whose lines all start on 16 bytes.
bool has_aligned_halves(const GemmProblem& problem) {
  const auto is_aligned = [](const Operand& operand) {
    return (operand.indirect || operand.alignment == 16) &&
           std::max(operand.row_stride, operand.col_stride) % 8 == 0;
  };
  return size_of(problem.type) == 2 && is_aligned(problem.a) && is_aligned(problem.b) &&
         is_aligned(problem.c);
}

}  // namespace

bool beats_cublas(const GemmPlan& plan, const GemmProblem& problem, const DeviceFacts& facts) {
  const auto [shortest, middle, longest, megabytes] = SortedSides(problem);
  if (shortest == 0 || plan.kernel == Kernel::cublas) return false;
  if (plan.kernel == Kernel::general && facts.architecture != 90) return false;
  if (plan.kernel == Kernel::split) return true;
  if (shortest > skinny_side && longest > small_side) {
    constexpr double doubt = 1.25;
    constexpr double least_gain = 2;  // µs
    return facts.architecture == 90 && doubt * plan.microseconds + least_gain <
                                           estimate_for_cublas(problem, facts).microseconds();
  }
  switch (plan.kernel) {
    case Kernel::staged:
      if (has_aligned_halves(problem) && middle >= 48 && longest >= 64) return false;
      // A single block works on each product, where cuBLAS spreads a few over the card.
      return longest <= 32 || problem.batch.total >= 7 * facts.multiprocessors;
    case Kernel::gemv: return size_of(problem.type) > 2 || problem.batch.total > 1;
    case Kernel::general:
    case Kernel::skinny:
      return megabytes >= 16 && (middle <= skinny_side || !has_aligned_halves(problem)) &&
             !streams_quicker_in_cublas(problem, plan.microseconds, facts);
    default: return false;
  }
}

bool beats_cublas(const TransposePlan& plan, const TransposeProblem& problem) {
  if (plan.obstacle != nullptr) return false;
  // An addend is read an element at a time. A beta on the device is taken for 0, as it mostly is.
  const Blend& blend = problem.blend;
  return blend.beta.pointer != nullptr || blend.beta.is(0) ||
         std::min(problem.length, problem.lines) < 16;
}

}  // namespace cliffless::plan
