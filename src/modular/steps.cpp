#include "modular/steps.hpp"

#include <algorithm>
#include <iterator>

#include "modular/products.hpp"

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

/// Inverting last keeps a shared base shared. But an inverse's time would betray a secret power.
std::vector<ModularProblem> power_steps(const ModularProblem& problem, Rows& rows) {
  if (!problem.signed_exponent) return {problem};
  ModularProblem inversion = problem, power = problem;
  inversion.operation = ModularOperation::invmod;
  ModularProblem before = inversion;
  before.magnitudes = rows.take(problem.b.is_shared() ? 1 : problem.count, problem.b.limbs);
  if (problem.b.is_shared()) before.magnitudes.stride = 0;
  power.b = before.magnitudes.as_input();
  power.signed_exponent = false;
  if (problem.secret_exponent) {
    before.result = rows.take(problem.count, std::max(problem.a.limbs, problem.modulus.limbs));
    power.a = before.result.as_input();
    return {before, power};
  }
  before.a = {};
  before.result = {};
  power.result = rows.take(problem.count, problem.modulus.limbs);
  inversion.a = power.result.as_input();
  return {before, power, inversion};
}

std::vector<ModularProblem> column_steps(const ModularProblem& problem, Rows& rows) {
  const std::int64_t length = problem.terms.longest;
  const ModularOutput powers = rows.take(problem.count, problem.modulus.limbs);
  const Rows shared_by_columns = rows;
  std::vector<ModularProblem> steps;
  for (std::int64_t index = 0; index < length; ++index) {
    const auto column = [&](const ModularInput& all, bool repeats) {
      return ModularInput{all.item(index), all.limbs, repeats ? 0 : length * all.stride};
    };
    ModularProblem step = problem;
    step.operation = ModularOperation::powmod;
    step.terms = {};
    step.a = column(problem.a, problem.terms.repeats_a);
    step.b = column(problem.b, problem.terms.repeats_b);
    if (index > 0) step.result = powers;
    std::ranges::copy(power_steps(step, rows = shared_by_columns), std::back_inserter(steps));
    if (index == 0) continue;
    steps.push_back({.operation = ModularOperation::mulmod,
                     .count = problem.count,
                     .a = problem.result.as_input(),
                     .b = powers.as_input(),
                     .modulus = problem.modulus,
                     .result = problem.result});
  }
  return steps;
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
  if (problem.operation != ModularOperation::prodmod) return power_steps(problem, rows);
  return chunk > 0 ? product_steps(problem, chunk, rows) : column_steps(problem, rows);
}

/// A few terms share too little to repay their buckets.
bool suits_columns(const ModularProblem& problem, const BackEndTraits& back_end) {
  const ModularTerms& terms = problem.terms;
  if (!terms.has_exponents || terms.segments.offsets != nullptr || terms.longest == 0 ||
      terms.longest > later_chunk * back_end.lanes ||
      problem.count < back_end.side_by_side * back_end.lanes)
    return false;
  constexpr int conversions = 5;
  const int bits = problem.b.limbs * limb_bits;
  const double each = (bits + bits / (best_window(bits) + 1.0)) / back_end.lanes + conversions;
  const int window = bucket_window(terms.longest, bits, widest_bucket_window);
  return each * static_cast<double>(terms.longest) <
         bits + bucket_products(terms.longest, bits, window);
}

/// Longer pieces share more squarings, and shorter ones share the work out more evenly.
std::int64_t first_chunk(const ModularProblem& problem, std::int64_t side_by_side) {
  constexpr std::int64_t waves = 4;
  const std::int64_t rows_in_half = most_step_bytes / 2 / (sizeof(Limb) * problem.modulus.limbs);
  const std::int64_t pieces = side_by_side == 1 ? 1 : std::min(waves * side_by_side, rows_in_half);
  const std::int64_t terms = problem.terms.segments.terms * (problem.signed_exponent ? 2 : 1);
  const std::int64_t chunk = std::clamp(
      ceil_div(terms, pieces), problem.terms.has_exponents ? 1 : later_chunk, longest_chunk);
  const std::int64_t longest = std::max<std::int64_t>(problem.terms.longest, 1);
  return problem.terms.segments.offsets != nullptr ? chunk
                                                   : ceil_div(longest, ceil_div(longest, chunk));
}

}  // namespace

Steps::Steps(const ModularProblem& problem, const BackEndTraits& back_end)
    : items_at_once_(std::clamp<std::int64_t>(problem.count, 1, back_end.most_items)) {
  if (problem.count == 0) return;
  if (problem.operation == ModularOperation::prodmod && !suits_columns(problem, back_end))
    chunk_ = first_chunk(problem, back_end.side_by_side);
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
