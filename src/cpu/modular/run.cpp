#include "cpu/modular/run.hpp"

#include <fmt/format.h>

#include <memory>
#include <utility>

#include "cpu/instruction_set.hpp"
#include "cpu/modular/short_ring.hpp"
#include "cpu/modular/steps.hpp"
#include "modular/steps.hpp"

namespace cliffless::cpu {
namespace {

void run_step(const ModularProblem& step, const InstructionSet& set, int threads) {
  switch (step.operation) {
    case ModularOperation::powmod:
    case ModularOperation::addmod:
    case ModularOperation::mulmod: return run_powers(step, set, threads);
    case ModularOperation::invmod: return run_inverses(step, threads);
    case ModularOperation::prodmod: return run_pieces(step, threads);
    case ModularOperation::is_probable_prime: return run_primality_tests(step, set, threads);
  }
}

}  // namespace

void run_modular(ModularProblem problem, const InstructionSet& set, int threads) {
  refuse_zero_modulus(problem);
  if (problem.operation == ModularOperation::prodmod && problem.count > 0) {
    refuse_disordered_offsets(problem.terms.segments);
    problem.terms.longest = longest_of(problem.terms.segments);
  }
  std::int64_t status = -1;
  std::int64_t* callers_status = std::exchange(problem.status, &status);

  constexpr std::int64_t most_items = 1 << 16;
  // What ifma::lanes gain over OpenSSL, which serves from some length on.
  const int lanes = allows_ifma(set) && problem.modulus.limbs > most_short_factor_limbs ? 6 : 1;
  const modular::Steps steps(problem, {threads, most_items, lanes});
  const auto rows = std::make_unique_for_overwrite<modular::Limb[]>(steps.scratch_bytes() /
                                                                    sizeof(modular::Limb));
  for (std::int64_t first = 0; first < problem.count; first += steps.items_at_once()) {
    for (const ModularProblem& step :
         steps.of(items_from(problem, first, steps.items_at_once()), rows.get()))
      run_step(step, set, threads);
  }
  if (callers_status == nullptr) return refuse_missing_inverse(problem, status);
  *callers_status = status;
}

Plan plan_modular(const ModularProblem& problem, const InstructionSet& set, int threads) {
  const auto named = [&](const char* kernel, const char* method) {
    return Plan{kernel, fmt::format("{}; threads: at most {}", method, threads)};
  };
  const auto arithmetic = [&](int most) {
    return problem.modulus.limbs <= most ? "short" : "openssl";
  };
  switch (problem.operation) {
    case ModularOperation::invmod: return named("euclid", "Lehmer's algorithm for each item");
    case ModularOperation::prodmod:
      return named(arithmetic(most_short_factor_limbs),
                   "Montgomery products in buckets, or for short segments a powmod");
    case ModularOperation::is_probable_prime:
      return named(arithmetic(most_short_candidate_limbs), "trial division, then Baillie-PSW");
    default: return plan_powers(problem, set, threads);
  }
}

}  // namespace cliffless::cpu
