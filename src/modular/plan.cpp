#include "modular/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "modular/powers.hpp"
#include "modular/thread_arithmetic.hpp"
#include "modular/warp_arithmetic.hpp"

namespace cliffless::plan {
namespace {

using modular::limb_bits;

int shared_bytes_for(const ModularPlan& plan, int window) {
  const int slots = modular::slots_for(window, plan.by_warp);
  const int limbs =
      plan.by_warp
          ? modular::warp_memory_limbs(plan.limbs, slots) * (modular_threads / modular::lanes)
          : modular::thread_memory_limbs(plan.limbs, slots) * modular_threads;
  return limbs * static_cast<int>(sizeof(modular::Limb));
}

/// A thread gets more numbers done than a warp does, but takes far longer over each.
bool suits_threads(const ModularProblem& problem, const Card& card) {
  const int limbs = problem.modulus.limbs;
  // A warp is the faster where its one tile is nearly full.
  const bool fills_tile = limbs > 28 && limbs <= modular::lanes;
  if (limbs > thread_limbs.back() || fills_tile) return false;
  const ModularPlan plan{.limbs = *std::ranges::lower_bound(thread_limbs, limbs)};
  if (shared_bytes_for(plan, 1) > card.shared_bytes_per_block) return false;
  return limbs <= 8 || problem.count >= std::int64_t{card.multiprocessors} * limbs * limbs / 7;
}

/// Wider windows save products, but their powers leave room for fewer blocks.
int widest_window(const ModularPlan& plan, const ModularProblem& problem, const Card& card) {
  if (problem.operation == ModularOperation::mulmod || plan.table_bytes > 0) return 1;
  const int blocks = plan.by_warp ? resident_warp_blocks(plan.limbs, problem.secret_exponent) : 2;
  const int room = card.shared_bytes_per_multiprocessor / blocks - reserved_shared_bytes;
  int window = modular::best_window(problem.b.limbs * limb_bits);
  if (plan.by_warp && !problem.secret_exponent) window = std::max(window - 1, 1);  // odd powers
  // A secret digit's power is found by reading them all.
  if (problem.secret_exponent) window = std::min(window, 4);
  while (window > 1 && shared_bytes_for(plan, window) > room) --window;
  return window;
}

/// Takes the table with which the batch needs the fewest products, if that is clearly fewer.
void choose_table(ModularPlan& plan, const ModularProblem& problem, const Card& card,
                  std::size_t scratch_bytes) {
  if (problem.operation != ModularOperation::powmod || problem.secret_exponent ||
      !problem.a.is_shared() || !problem.modulus.is_shared())
    return;
  // Rows are filled side by side, and as slowly as a full card works on an item.
  const double at_once = card.multiprocessors * (plan.by_warp ? 8.0 : 128.0);
  const double waves = static_cast<double>(problem.count) / at_once;
  const int bits = problem.b.limbs * limb_bits;
  double fewest = bits * std::max(waves, 1.0);
  for (int window = 2; window <= 12; ++window) {
    const int rows = ceil_div(bits, window);
    const std::size_t bytes = (sizeof(modular::Limb) * plan.limbs * rows) << window;
    const double products =
        std::max(rows / at_once, 1.0) * (bits + (1 << window)) + std::max(waves, 1.0) * rows;
    if (bytes > scratch_bytes || products >= fewest) continue;
    fewest = products;
    plan.table_window = window;
    plan.table_rows = rows;
    plan.table_bytes = bytes;
  }
}

}  // namespace

ModularPlan plan_modular(const ModularProblem& problem, const Card& card,
                         std::size_t scratch_bytes) {
  ModularPlan plan{.by_warp = !suits_threads(problem, card)};
  plan.limbs = plan.by_warp ? *std::ranges::lower_bound(warp_limbs, problem.modulus.limbs)
                            : *std::ranges::lower_bound(thread_limbs, problem.modulus.limbs);
  choose_table(plan, problem, card, scratch_bytes);
  plan.widest_window = widest_window(plan, problem, card);
  plan.shared_bytes = shared_bytes_for(plan, plan.widest_window);
  // A thread group that takes several items prepares a shared modulus only once.
  plan.most_blocks = problem.modulus.is_shared() ? 32 * card.multiprocessors
                                                 : std::numeric_limits<std::int32_t>::max();
  return plan;
}

Plan describe(const ModularPlan& plan) {
  const std::string digits =
      plan.table_bytes > 0
          ? fmt::format("a table of the shared base's powers, for digits of {} bits",
                        plan.table_window)
          : fmt::format("slots for {} powers", 1 << plan.widest_window);
  return {
      plan.by_warp ? "warp" : "thread",
      fmt::format("a {} for each number of up to {} bits; {}",
                  plan.by_warp ? "warp's tensor cores" : "thread", plan.limbs * limb_bits, digits),
      false, plan.table_bytes};
}

}  // namespace cliffless::plan
