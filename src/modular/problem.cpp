#include "modular/problem.hpp"

#include <algorithm>

#include "support/fail.hpp"

namespace cliffless {

ModularProblem items_from(const ModularProblem& problem, std::int64_t first, std::int64_t most) {
  ModularProblem part = problem;
  part.count = std::min(most, problem.count - first);
  part.first_index += first;
  part.modulus.data = problem.modulus.item(first);
  part.result.data = problem.result.item(first);

  std::int64_t first_term = first;
  if (problem.operation == ModularOperation::prodmod) {
    const modular::Segments& all = problem.terms.segments;
    const bool has_offsets = all.offsets != nullptr;
    first_term = has_offsets ? 0 : all.begin(first);
    part.terms.segments = {part.count, has_offsets ? all.terms : all.begin(part.count),
                           has_offsets ? all.offsets + first : nullptr};
  }
  if (!problem.terms.repeats_a) part.a.data = problem.a.item(first_term);
  if (!problem.terms.repeats_b) part.b.data = problem.b.item(first_term);
  return part;
}

void refuse_zero_modulus(const ModularProblem& problem) {
  if (problem.operation == ModularOperation::is_probable_prime) return;
  const std::int64_t distinct =
      problem.modulus.is_shared() ? std::min<std::int64_t>(problem.count, 1) : problem.count;
  for (std::int64_t index = 0; index < distinct; ++index) {
    if (natural_at(problem.modulus, index).bit_length() == 0)
      refuse("the modulus at index {} is zero", index);
  }
}

void refuse_disordered_offsets(const modular::Segments& segments) {
  for (std::int64_t index = 0; segments.offsets != nullptr && index < segments.count; ++index) {
    if (segments.is_in_order(index)) continue;
    refuse(
        "options.offsets has {} at index {} and then {}, but must not fall, and must stay from 0 "
        "to at most {}",
        segments.offsets[index], index, segments.offsets[index + 1], segments.terms);
  }
}

void refuse_missing_inverse(const ModularProblem& problem, std::int64_t status) {
  if (status < 0) return;
  const bool is_product = problem.operation == ModularOperation::prodmod;
  refuse(
      "{} {} has no inverse, or no modulus, so its result is 0; all the results have been written",
      is_product ? "a value with a negative exponent in segment" : "the number at index", status);
}

std::string describe(const ModularProblem& problem) {
  std::string text;
  for (const ModularInput& input : {problem.a, problem.b, problem.modulus}) {
    if (*input.name == '\0') continue;
    const bool is_shared = input.is_shared() && problem.count > 1;
    text +=
        fmt::format("{}={} bits{} ", input.name, 32 * input.limbs, is_shared ? " (shared)" : "");
  }
  if (problem.operation == ModularOperation::prodmod)
    text += fmt::format("terms={} ", problem.terms.segments.terms);
  return fmt::format("{}batch={}{}{}", text, problem.count,
                     problem.secret_exponent ? " secret" : "",
                     problem.signed_exponent ? " signed" : "");
}

}  // namespace cliffless
