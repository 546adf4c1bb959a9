#include "modular/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "modular/euclid.hpp"
#include "modular/products.hpp"
#include "modular/thread_arithmetic.hpp"
#include "modular/warp_arithmetic.hpp"
#include "modular/work.hpp"

namespace cliffless::plan {
namespace {

using modular::limb_bits;

int shared_bytes_for(const RingPlan& plan, int window) {
  const int slots =
      plan.is_for_jobs ? modular::job_slots(window) : modular::slots_for(window, plan.by_warp);
  const int limbs =
      plan.by_warp
          ? modular::warp_memory_limbs(plan.limbs, slots) * (modular_threads / modular::lanes)
          : modular::thread_memory_limbs(plan.limbs, slots) * modular_threads;
  return limbs * static_cast<int>(sizeof(modular::Limb));
}

bool is_job(const ModularProblem& problem) {
  return problem.operation == ModularOperation::prodmod ||
         problem.operation == ModularOperation::is_probable_prime;
}

/// A thread gets more numbers done than a warp does, but takes far longer over each.
bool suits_threads(const ModularProblem& problem, const Card& card) {
  const int limbs = problem.modulus.limbs;
  // A warp is the faster where its one tile is nearly full.
  const bool fills_tile = limbs > 28 && limbs <= modular::lanes;
  if (limbs > (is_job(problem) ? most_job_thread_limbs : thread_limbs.back()) || fills_tile)
    return false;
  const RingPlan plan{.limbs = *std::ranges::lower_bound(thread_limbs, limbs)};
  if (shared_bytes_for(plan, 1) > card.shared_bytes_per_block) return false;
  return limbs <= 8 || problem.count >= std::int64_t{card.multiprocessors} * limbs * limbs / 7;
}

/// Wider windows save products, but their powers leave room for fewer blocks.
int widest_window(const RingPlan& plan, const ModularProblem& problem, const Card& card) {
  const bool has_buckets = problem.terms.has_exponents;
  if ((problem.operation != ModularOperation::powmod && !has_buckets) || plan.table_bytes > 0)
    return 1;
  const int blocks = plan.by_warp ? resident_warp_blocks(plan.limbs, problem.secret_exponent) : 2;
  const int room = card.shared_bytes_per_multiprocessor / blocks - reserved_shared_bytes;
  int window = modular::best_window(problem.b.limbs * limb_bits);
  if (plan.by_warp && !problem.secret_exponent) window = std::max(window - 1, 1);  // odd powers
  // A secret digit's power is found by reading them all.
  if (problem.secret_exponent) window = std::min(window, 4);
  if (has_buckets) {
    const std::int64_t terms =
        problem.terms.chunk > 0 ? problem.terms.chunk : problem.terms.longest;
    window =
        modular::bucket_window(terms, problem.b.limbs * limb_bits, modular::widest_bucket_window);
  }
  while (window > 1 && shared_bytes_for(plan, window) > room) --window;
  return window;
}

/// Takes the table with which the batch needs the fewest products, if that is clearly fewer.
void choose_table(RingPlan& plan, const ModularProblem& problem, const Card& card,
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
    if (bytes > std::min(scratch_bytes, max_scratch_bytes) || products >= fewest) continue;
    fewest = products;
    plan.table_window = window;
    plan.table_rows = rows;
    plan.table_bytes = bytes;
  }
}

/// Of a multiprocessor, on average over an exponentiation. Fitted on an H100.
double cycles_of_product(const RingPlan& plan, bool is_secret) {
  if (!plan.by_warp) return plan.limbs * plan.limbs / 12.0;
  return (plan.limbs <= modular::lanes ? 72 : 72 + 1.65 * plan.limbs) * (is_secret ? 1.5 : 1);
}

/// The pieces of a prodmod that fill the card.
std::int64_t side_by_side(const ModularProblem& problem, const Card& card) {
  const bool by_thread = problem.modulus.limbs <= most_job_thread_limbs;
  return std::int64_t{card.multiprocessors} * (by_thread ? 256 : 12);
}

}  // namespace

RingPlan plan_ring(const ModularProblem& step, const Card& card, std::size_t scratch_bytes) {
  RingPlan plan{.by_warp = !suits_threads(step, card), .is_for_jobs = is_job(step)};
  std::span<const int> compiled = thread_limbs;
  if (plan.by_warp) compiled = plan.is_for_jobs ? std::span<const int>(job_warp_limbs) : warp_limbs;
  plan.limbs = *std::ranges::lower_bound(compiled, step.modulus.limbs);
  choose_table(plan, step, card, scratch_bytes);
  plan.widest_window = widest_window(plan, step, card);
  plan.shared_bytes = shared_bytes_for(plan, plan.widest_window);
  // A thread group that takes several items prepares a shared modulus only once. And few of a list
  // of candidates are left by the time that they need a ring.
  const bool takes_several =
      step.modulus.is_shared() || step.operation == ModularOperation::is_probable_prime;
  plan.most_blocks = takes_several ? 32 * card.multiprocessors : max_blocks;
  return plan;
}

RingPlan plan_tile_constants(int limbs) {
  RingPlan plan{.by_warp = true, .is_for_jobs = true, .limbs = limbs, .most_blocks = max_blocks};
  plan.shared_bytes = shared_bytes_for(plan, plan.widest_window);
  return plan;
}

InversePlan plan_inverses(const ModularProblem& step, const Card& card) {
  const int limbs =
      modular::Euclid<modular::Limb>::memory_digits(step.a.limbs, step.modulus.limbs) | 1;
  // A warp's threads wait for each other's branches, so a short batch is spread thinly.
  const std::int64_t spread = ceil_div(step.count, 4 * card.multiprocessors);
  const int fitting =
      card.shared_bytes_per_block / (limbs * static_cast<int>(sizeof(modular::Limb)));
  return {static_cast<int>(std::min<std::int64_t>({spread, fitting, modular::lanes})), limbs};
}

ModularPlan plan_modular(const ModularProblem& problem, const Card& card,
                         std::size_t scratch_bytes) {
  constexpr std::int64_t most_candidates = max_scratch_bytes / (2 * sizeof(unsigned)) - 1;
  const bool has_lists = problem.operation == ModularOperation::is_probable_prime;
  ModularPlan plan{problem.operation,
                   {problem,
                    {.side_by_side = side_by_side(problem, card),
                     .most_items = has_lists ? most_candidates : modular::most_items}}};
  if (problem.count == 0 || problem.operation == ModularOperation::invmod) return plan;
  // The rows are not there yet, and planning reads no address.
  const auto steps = plan.steps.of(items_from(problem, 0, plan.steps.items_at_once()), nullptr);
  auto step = std::ranges::find(steps, problem.operation, &ModularProblem::operation);
  const bool goes_by_columns = step == steps.end();
  if (goes_by_columns)
    step = std::ranges::find(steps, ModularOperation::powmod, &ModularProblem::operation);

  // A table is filled once, but each column has a base of its own.
  plan.ring = plan_ring(*step, card, goes_by_columns ? 0 : scratch_bytes);
  if (step->operation == ModularOperation::powmod && step->modulus.is_shared() &&
      plan.ring.table_bytes == 0)
    plan.tiles =
        plan_tiles(*step, cycles_of_product(plan.ring, step->secret_exponent), card, scratch_bytes);
  plan.kernel_bytes = has_lists ? 2 * sizeof(unsigned) * (step->count + 1)
                                : plan.ring.table_bytes + plan.tiles.scratch_bytes;
  return plan;
}

Plan describe(const ModularPlan& plan) {
  const auto named = [&](const char* kernel, const std::string& reason) {
    return Plan{kernel, reason, false, plan.scratch_bytes()};
  };
  if (plan.operation == ModularOperation::invmod)
    return named("euclid", "a thread for each inverse, by Lehmer's algorithm");
  if (plan.tiles.limbs > 0) {
    return named("tile", fmt::format("a thread for each product of up to {} bits, and tensor cores "
                                     "to reduce 32 at a time; slots for {} powers",
                                     plan.tiles.limbs * limb_bits, 1 << plan.tiles.widest_window));
  }
  const RingPlan& ring = plan.ring;
  std::string method = fmt::format("slots for {} powers", 1 << ring.widest_window);
  if (ring.table_bytes > 0)
    method = fmt::format("a table of the shared base's powers, for digits of {} bits",
                         ring.table_window);
  if (plan.operation == ModularOperation::is_probable_prime)
    method = "trial division, then Baillie-PSW";
  return named(
      ring.by_warp ? "warp" : "thread",
      fmt::format("a {} for each number of up to {} bits; {}",
                  ring.by_warp ? "warp's tensor cores" : "thread", ring.limbs * limb_bits, method));
}

}  // namespace cliffless::plan
