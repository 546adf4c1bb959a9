#include "gemm/wins.hpp"

#include <algorithm>

#include "gemm/cublas/algorithm.hpp"

namespace cliffless::plan {
namespace {

/// For where there is no estimate: vectors, tiny products, and cards other than Hopper.
bool is_known_to_win(Kernel kernel, const GemmProblem& problem, const Card& card) {
  std::array sides = {problem.m, problem.n, problem.k};
  std::ranges::sort(sides);
  const auto [shortest, middle, longest] = sides;
  if (shortest > skinny_side && longest > small_side) return false;
  const bool has_halves = is_16_bit(problem.type);
  const GemmProblem seen = with_aligned_pointers(problem);
  const bool suits_cublas = has_halves && middle > skinny_side &&
                            std::min({alignment_of_lines(seen.a, 2), alignment_of_lines(seen.b, 2),
                                      alignment_of_lines(seen.c, 2)}) == 16;
  switch (kernel) {
    case Kernel::staged:
      // A single block works on each product, where cuBLAS spreads a few over the card.
      return longest <= tiny_side ||
             (!suits_cublas && problem.batch.total >= 7 * card.multiprocessors);
    case Kernel::direct:
    case Kernel::gemv: return longest <= tiny_side || !has_halves || problem.batch.total > 1;
    case Kernel::skinny: return !suits_cublas && Sizes(problem).moved_bytes >= 16e6;
    default: return false;
  }
}

}  // namespace

bool beats_cublas(const GemmPlan& plan, const GemmProblem& problem, const Card& card) {
  if (problem.k == 0 || plan.kernel == Kernel::cublas) return false;
  if (plan.kernel == Kernel::split) return true;
  if (card.architecture != 90 || std::min(problem.m, problem.n) == 1 ||
      std::max({problem.m, problem.n, problem.k}) <= tiny_side)
    return is_known_to_win(plan.kernel, problem, card);
  // A program that did not ask for our kernels should lose by them still more seldom.
  constexpr double doubt = 1.25;
  constexpr double least_gain = 1;  // µs
  return doubt * plan.microseconds + least_gain < estimate_for_cublas(problem, card).microseconds();
}

bool beats_cublas(const TransposePlan& plan, const TransposeProblem& problem) {
  if (plan.obstacle != nullptr) return false;
  // An addend is read an element at a time. A beta on the device is taken for 0, as it mostly is.
  const Blend& blend = problem.blend;
  return blend.beta.pointer != nullptr || blend.beta.is(0) ||
         std::min(problem.length, problem.lines) < 16;
}

}  // namespace cliffless::plan
