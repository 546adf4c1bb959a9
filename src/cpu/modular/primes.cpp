#include <algorithm>

#include "cpu/modular/openssl.hpp"
#include "cpu/modular/short_ring.hpp"
#include "cpu/modular/steps.hpp"
#include "modular/jobs.hpp"

namespace cliffless::cpu {
namespace {

using modular::Limb;
using modular::Natural;
using modular::Primality;

void write_verdict(const ModularProblem& step, std::int64_t index, bool is_prime) {
  std::ranges::fill(number_at(step.result, index), 0);
  *step.result.item(index) = is_prime ? 1 : 0;
}

/// Writes the verdict, if trial division reaches one.
bool is_decided_by_sieve(const ModularProblem& step, std::int64_t index) {
  static constexpr modular::TrialPrimes primes = modular::trial_primes();
  constexpr int at_once = 8;
  const Primality found = modular::sieve(
      natural_at(step.modulus, index), 0.25F, at_once,
      [](Natural x, int first) { return modular::has_factor_among<at_once>(x, &primes[first]); });
  if (found != Primality::undecided) write_verdict(step, index, found == Primality::prime);
  return found != Primality::undecided;
}

void test_short_numbers(const ModularProblem& step, int threads) {
  Runs(step.count, 1000, threads).share_items([&](const auto& for_each_item) {
    with_short_ring<most_short_candidate_limbs>(step.modulus.limbs, 1, [&](auto& ring) {
      for_each_item([&](std::int64_t index) {
        if (!is_decided_by_sieve(step, index) &&
            test_candidate(ring, step, modular::Job::strong_tests, index) == Primality::undecided)
          test_candidate(ring, step, modular::Job::lucas_tests, index);
      });
    });
  });
}

std::vector<std::int64_t> survivors_of_sieve(const ModularProblem& step, int threads) {
  std::vector<std::int64_t> survivors(step.count);
  Runs(step.count, 200.0 * step.modulus.limbs, threads).share_items([&](const auto& for_each_item) {
    for_each_item([&](std::int64_t index) {
      survivors[index] = is_decided_by_sieve(step, index) ? -1 : index;
    });
  });
  std::erase(survivors, -1);
  return survivors;
}

}  // namespace

/// The strong test's powers are a powmod of their own, which may have lanes.
void run_primality_tests(const ModularProblem& step, const InstructionSet& set, int threads) {
  const int limbs = step.modulus.limbs;
  if (limbs <= most_short_candidate_limbs) return test_short_numbers(step, threads);
  const std::vector<std::int64_t> survivors = survivors_of_sieve(step, threads);
  const std::int64_t count = std::ssize(survivors);
  if (count == 0) return;

  std::vector<Limb> memory(2 * count * limbs);
  const ModularOutput moduli{memory.data(), limbs, limbs}, powers{moduli.item(count), limbs, limbs};
  for (std::int64_t i = 0; i < count; ++i) {
    const modular::OddPart exponent(natural_at(step.modulus, survivors[i]), false);
    std::copy_n(exponent.n.limbs, limbs, moduli.item(i));
    for (int k = 0; k < limbs; ++k)
      powers.item(i)[k] = exponent.bits(32 * k + 16, 16) << 16 | exponent.bits(32 * k, 16);
  }
  constexpr Limb two = 2;
  run_powers({.count = count,
              .a = {&two, 1},
              .b = powers.as_input(),
              .modulus = moduli.as_input(),
              .result = powers},
             set, threads);

  Runs(count, min_parallel_cycles, threads).share_items([&](const auto& for_each_item) {
    OpensslArithmetic openssl;
    for_each_item([&](std::int64_t i) {
      write_verdict(step, survivors[i],
                    openssl.is_probable_prime(number_at(moduli, i), number_at(powers, i)));
    });
  });
}

}  // namespace cliffless::cpu
