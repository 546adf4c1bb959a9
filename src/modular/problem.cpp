#include "modular/problem.hpp"

#include <algorithm>
#include <span>

#include "support/fail.hpp"

namespace cliffless {

ModularProblem items_from(const ModularProblem& problem, std::int64_t first, std::int64_t most) {
  ModularProblem part = problem;
  part.count = std::min(most, problem.count - first);
  for (ModularInput* input : {&part.a, &part.b, &part.modulus}) input->data = input->item(first);
  part.result.data = part.result.item(first);
  return part;
}

void refuse_zero_modulus(const ModularProblem& problem) {
  const ModularInput& modulus = problem.modulus;
  const std::int64_t distinct =
      modulus.is_shared() ? std::min<std::int64_t>(problem.count, 1) : problem.count;
  for (std::int64_t index = 0; index < distinct; ++index) {
    const std::span limbs(modulus.item(index), modulus.limbs);
    if (std::ranges::all_of(limbs, [](std::uint32_t limb) { return limb == 0; }))
      refuse("the modulus at index {} is zero", index);
  }
}

std::string describe(const ModularProblem& problem) {
  std::string text;
  for (const ModularInput& input : {problem.a, problem.b, problem.modulus}) {
    const bool is_shared = input.is_shared() && problem.count > 1;
    text +=
        fmt::format("{}={} bits{} ", input.name, 32 * input.limbs, is_shared ? " (shared)" : "");
  }
  return fmt::format("{}batch={}{}", text, problem.count, problem.secret_exponent ? " secret" : "");
}

}  // namespace cliffless
