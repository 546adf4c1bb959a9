#include "cpu/modular.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <span>

#include "cpu/openssl.hpp"
#include "cpu/parallel.hpp"

namespace cliffless::cpu {
namespace {

/// Threads take runs of items as they become free, since lengths may differ within a batch.
struct Sharing {
  int threads;
  std::int64_t items_per_run;
};

Sharing sharing_for(const ModularProblem& problem, int threads) {
  constexpr double cycles_per_call = 1000;  // OpenSSL's allocations and conversions
  const double products =
      problem.operation == ModularOperation::powmod ? 32.0 * problem.b.limbs + 1 : 1;
  const double cycles = cycles_per_call + products * problem.modulus.limbs * problem.modulus.limbs;
  const bool is_brief = cycles * static_cast<double>(problem.count) < min_parallel_cycles;
  return {is_brief ? 1 : static_cast<int>(std::min<std::int64_t>(threads, problem.count)),
          static_cast<std::int64_t>(std::max(1.0, min_parallel_cycles / cycles))};
}

template <class Limb>
std::span<Limb> number_at(const ModularOperand<Limb>& operand, std::int64_t index) {
  return {operand.item(index), static_cast<std::size_t>(operand.limbs)};
}

void take_runs(const ModularProblem& problem, std::int64_t run, std::atomic<std::int64_t>& next) {
  OpensslArithmetic arithmetic;
  if (problem.modulus.is_shared()) arithmetic.set_modulus(number_at(problem.modulus, 0));
  for (std::int64_t first = 0; (first = next.fetch_add(run)) < problem.count;) {
    for (std::int64_t index = first; index < std::min(first + run, problem.count); ++index) {
      if (!problem.modulus.is_shared()) arithmetic.set_modulus(number_at(problem.modulus, index));
      const auto a = number_at(problem.a, index);
      const auto b = number_at(problem.b, index);
      const auto result = number_at(problem.result, index);
      if (problem.operation == ModularOperation::powmod) {
        arithmetic.power(a, b, problem.secret_exponent, result);
      } else {
        arithmetic.multiply(a, b, result);
      }
    }
  }
}

const char* method_for(const ModularProblem& problem) {
  if (problem.operation == ModularOperation::mulmod) return "a product and a division";
  return problem.secret_exponent ? "constant-time Montgomery exponentiation"
                                 : "Montgomery exponentiation";
}

}  // namespace

void run_modular(const ModularProblem& problem, int threads) {
  refuse_zero_modulus(problem);
  if (problem.count > 0) {
    const Sharing sharing = sharing_for(problem, threads);
    std::atomic<std::int64_t> next = 0;
    parallel_ranges(sharing.threads, sharing.threads,
                    [&](std::int64_t /*begin*/, std::int64_t /*end*/) {
                      take_runs(problem, sharing.items_per_run, next);
                    });
  }
  if (problem.status != nullptr) *problem.status = -1;
}

Plan plan_modular(const ModularProblem& problem, int threads) {
  return {"openssl", fmt::format("{} for each item; threads: {}", method_for(problem),
                                 sharing_for(problem, threads).threads)};
}

}  // namespace cliffless::cpu
