#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <vector>

#include "cpu/instruction_set.hpp"
#include "cpu/modular/lane_powers.hpp"
#include "cpu/modular/openssl.hpp"
#include "cpu/modular/steps.hpp"

namespace cliffless::cpu {
namespace {

#ifdef CLIFFLESS_X86_KERNELS
constexpr bool is_built_with_lanes = true;
#else
constexpr bool is_built_with_lanes = false;
#endif

struct Sharing {
  Runs runs;
  bool has_lanes = false;
};

Sharing sharing_for(const ModularProblem& problem, const InstructionSet& set, int threads) {
  constexpr double cycles_per_call = 1000;  // OpenSSL's allocations and conversions
  const double products =
      problem.operation == ModularOperation::powmod ? 32.0 * problem.b.limbs + 1 : 1;
  Runs runs(problem.count,
            cycles_per_call + products * problem.modulus.limbs * problem.modulus.limbs, threads);
  const std::int64_t share = ceil_div(problem.count, runs.threads);
  // With so few, lanes gain next to nothing.
  if (problem.operation != ModularOperation::powmod || !allows_ifma(set) || share <= 2)
    return {runs};
  runs.length = std::min(share, round_up(runs.length, ifma::lanes));
  return {runs, true};
}

/// Does nothing unless both are below the modulus, as they mostly are.
bool add_residues(const ModularProblem& problem, std::int64_t index) {
  const modular::Natural a = natural_at(problem.a, index), b = natural_at(problem.b, index),
                         n = natural_at(problem.modulus, index);
  const auto is_below = [&n](const modular::Natural& x) {
    int top = std::max(x.count, n.count) - 1;
    while (top > 0 && x.limb(top) == n.limb(top)) --top;
    return x.limb(top) < n.limb(top);
  };
  if (!is_below(a) || !is_below(b)) return false;
  // Pairs of limbs halve the chain of carries.
  const auto pair_at = [](const modular::Natural& x, int i) {
    std::uint64_t pair = 0;
    if (i + 2 > x.count) return std::uint64_t{x.limb(i)};
    std::memcpy(&pair, x.limbs + i, sizeof pair);
    return pair;
  };
  std::array<std::uint64_t, CLIFFLESS_MAX_MODULUS_LIMBS / 2> sum, difference;
  std::uint64_t carry = 0, borrow = 0;
  for (int i = 0; i < n.count; i += 2) {
    const std::uint64_t x = pair_at(a, i), y = pair_at(n, i);
    const std::uint64_t both = x + pair_at(b, i), whole = both + carry;
    sum[i / 2] = whole;
    difference[i / 2] = whole - y - borrow;
    carry = static_cast<std::uint64_t>(both < x) + (whole < both);
    borrow = static_cast<std::uint64_t>(whole < y) + (whole - y < borrow);
  }
  const auto result = number_at(problem.result, index);
  std::memcpy(result.data(), (borrow > carry ? sum : difference).data(),
              n.count * sizeof(modular::Limb));
  std::ranges::fill(result.subspan(n.count), 0);
  return true;
}

/// One thread's. An item that suits lanes waits until seven more of its size have come.
class Worker {
 public:
  Worker(const ModularProblem& problem, bool has_lanes) : problem_(problem), has_lanes_(has_lanes) {
    if (problem.modulus.is_shared()) openssl_.set_modulus(number_at(problem.modulus, 0));
  }

  void take(std::int64_t index) {
    if constexpr (is_built_with_lanes) {
      if (const int limbs = has_lanes_ ? lane_limbs_for(problem_, index) : 0; limbs > 0) {
        std::vector<std::int64_t>& items = waiting_[limbs];
        items.push_back(index);
        if (items.size() == ifma::lanes) compute(items, limbs);
        return;
      }
    }
    compute(index);
  }

  void finish() {
    for (auto& [limbs, items] : waiting_) compute(items, limbs);
  }

 private:
  void compute(std::vector<std::int64_t>& items, int limbs) {
    if constexpr (is_built_with_lanes) {
      if (gains_from_lanes(problem_, items, limbs)) {
        power_in_lanes(problem_, items, limbs, openssl_, scratch_);
        items.clear();
      }
    }
    for (const std::int64_t index : items) compute(index);
    items.clear();
  }

  void compute(std::int64_t index) {
    if (problem_.operation == ModularOperation::addmod && add_residues(problem_, index)) return;
    if (!problem_.modulus.is_shared()) openssl_.set_modulus(number_at(problem_.modulus, index));
    const auto a = number_at(problem_.a, index);
    const auto b = number_at(problem_.b, index);
    const auto result = number_at(problem_.result, index);
    if (problem_.operation == ModularOperation::powmod) {
      openssl_.power(a, b, problem_.secret_exponent, result);
    } else if (problem_.operation == ModularOperation::addmod) {
      openssl_.add(a, b, result);
    } else {
      openssl_.multiply(a, b, result);
    }
  }

  const ModularProblem& problem_;
  bool has_lanes_;
  OpensslArithmetic openssl_;
  Scratch scratch_;
  std::map<int, std::vector<std::int64_t>> waiting_;  ///< by their limbs in lanes
};

const char* method_for(const ModularProblem& problem) {
  if (problem.operation == ModularOperation::mulmod) return "a product and a division";
  if (problem.operation == ModularOperation::addmod) return "a sum and a division";
  return problem.secret_exponent ? "constant-time Montgomery exponentiation"
                                 : "Montgomery exponentiation";
}

}  // namespace

void run_powers(const ModularProblem& step, const InstructionSet& set, int threads) {
  const Sharing sharing = sharing_for(step, set, threads);
  sharing.runs.share([&](const auto& for_each_run) {
    Worker worker(step, sharing.has_lanes);
    for_each_run([&](std::int64_t first, std::int64_t end) {
      for (std::int64_t index = first; index < end; ++index) worker.take(index);
      if (sharing.runs.length < ifma::lanes)
        worker.finish();  // or one thread could take every item
    });
    worker.finish();
  });
}

Plan plan_powers(const ModularProblem& step, const InstructionSet& set, int threads) {
  const Sharing sharing = sharing_for(step, set, threads);
  return {sharing.has_lanes ? "ifma" : "openssl",
          fmt::format(
              "{} for {}; threads: {}", method_for(step),
              sharing.has_lanes ? "eight items at a time, if their moduli are odd" : "each item",
              sharing.runs.threads)};
}

}  // namespace cliffless::cpu
