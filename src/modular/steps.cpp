#include "modular/steps.hpp"

#include <algorithm>

namespace cliffless::modular {
namespace {

/// Hands out rows. Without memory, it only counts them.
struct Rows {
  Limb* memory;
  std::int64_t limbs_taken = 0;

  ModularOutput take(std::int64_t count, int limbs) {
    Limb* first = memory != nullptr && limbs > 0 ? memory + limbs_taken : nullptr;
    limbs_taken += count * limbs;
    return {first, limbs, limbs};
  }
};

std::vector<ModularProblem> signed_power_steps(const ModularProblem& problem, Rows& rows) {
  ModularProblem inversion = problem, power = problem;
  inversion.operation = ModularOperation::invmod;
  inversion.result = rows.take(problem.count, std::max(problem.a.limbs, problem.modulus.limbs));
  inversion.magnitudes = rows.take(problem.b.is_shared() ? 1 : problem.count, problem.b.limbs);
  if (problem.b.is_shared()) inversion.magnitudes.stride = 0;
  power.a = inversion.result.as_input();
  power.b = inversion.magnitudes.as_input();
  power.signed_exponent = false;
  return {inversion, power};
}

std::vector<ModularProblem> product_steps(const ModularProblem& problem, std::int64_t chunk,
                                          Rows& rows) {
  const int sides = problem.signed_exponent ? 2 : 1;
  std::vector<ModularProblem> steps;
  ModularProblem round = problem;
  round.terms.has_denominators = problem.signed_exponent;
  for (std::int64_t longest = problem.terms.longest; longest > chunk; chunk = later_chunk) {
    const Segments pieces = round.terms.segments.cut(chunk);
    round.terms.chunk = chunk;
    round.count = sides * pieces.terms;
    round.result = rows.take(round.count, problem.modulus.limbs);
    steps.push_back(round);
    round.a = round.result.as_input();
    round.terms = {.segments = pieces, .has_denominators = problem.signed_exponent};
    longest = pieces.offsets != nullptr ? longest / chunk + 2 : pieces.begin(1);
  }
  round.count = sides * problem.count;
  round.result = sides == 1 ? problem.result : rows.take(round.count, problem.modulus.limbs);
  steps.push_back(round);
  if (sides == 1) return steps;

  ModularProblem last{.operation = ModularOperation::invmod,
                      .count = problem.count,
                      .modulus = problem.modulus,
                      .result = round.result,
                      .status = problem.status,
                      .first_index = problem.first_index};
  if (last.result.data != nullptr) last.result.data = round.result.item(problem.count);
  last.a = last.result.as_input();
  steps.push_back(last);
  last.operation = ModularOperation::mulmod;
  last.b = round.result.as_input();
  last.result = problem.result;
  steps.push_back(last);
  return steps;
}

std::vector<ModularProblem> steps_of(const ModularProblem& problem, std::int64_t chunk,
                                     Rows& rows) {
  if (problem.count == 0) return {};
  if (problem.operation == ModularOperation::prodmod) return product_steps(problem, chunk, rows);
  if (problem.signed_exponent) return signed_power_steps(problem, rows);
  return {problem};
}

/// Longer pieces share more squarings, and shorter ones share the work out more evenly.
std::int64_t first_chunk(const ModularProblem& problem, std::int64_t side_by_side) {
  constexpr std::int64_t waves = 4;
  const std::int64_t rows_in_half = most_step_bytes / 2 / (sizeof(Limb) * problem.modulus.limbs);
  const std::int64_t pieces = side_by_side == 1 ? 1 : std::min(waves * side_by_side, rows_in_half);
  const std::int64_t terms = problem.terms.segments.terms * (problem.signed_exponent ? 2 : 1);
  const std::int64_t chunk =
      std::max(ceil_div(terms, pieces), problem.terms.has_exponents ? 1 : later_chunk);
  const std::int64_t longest = std::max<std::int64_t>(problem.terms.longest, 1);
  return problem.terms.segments.offsets != nullptr ? chunk
                                                   : ceil_div(longest, ceil_div(longest, chunk));
}

}  // namespace

Steps::Steps(const ModularProblem& problem, std::int64_t side_by_side, std::int64_t most_items)
    : items_at_once_(std::clamp<std::int64_t>(problem.count, 1, most_items)) {
  if (problem.count == 0) return;
  if (problem.operation == ModularOperation::prodmod) chunk_ = first_chunk(problem, side_by_side);
  while (true) {
    Rows rows{nullptr};
    steps_of(items_from(problem, 0, items_at_once_), chunk_, rows);
    scratch_bytes_ = sizeof(Limb) * rows.limbs_taken;
    if (scratch_bytes_ <= most_step_bytes || items_at_once_ == 1) return;
    items_at_once_ = ceil_div(items_at_once_, 2);
  }
}

std::vector<ModularProblem> Steps::of(const ModularProblem& part, void* scratch) const {
  Rows rows{static_cast<Limb*>(scratch)};
  return steps_of(part, chunk_, rows);
}

}  // namespace cliffless::modular
