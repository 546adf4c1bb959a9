#include "modular/tile/plan.hpp"

#include <algorithm>
#include <cmath>

#include "modular/tile/batch.hpp"

namespace cliffless::plan {
namespace {

using modular::lanes;
using modular::Limb;

/// Of a multiprocessor. Each has warps of its own, so the busiest sets the pace.
constexpr int schedulers = 4;

/// To work out the constants and bring them in.
constexpr double setup_cycles = 100'000;

/// A lone warp of a scheduler leaves it idle between dependent instructions.
double cycles_of_wave(const TilePlan& plan, int warps_each) {
  return std::sqrt(warps_each * warps_each + 1.5) * schedulers * lanes * plan.cycles;
}

}  // namespace

std::int64_t TilePlan::items_among(std::int64_t count) const {
  if (limbs == 0) return 0;
  const std::int64_t waves = count / wave(), rest = count % wave();
  const auto cycles_with = [&](std::int64_t items, double tiled_cycles) {
    return tiled_cycles + static_cast<double>(count - items) * other_cycles / blocks;
  };
  std::int64_t best = 0;
  double least = cycles_with(0, 0);
  const double before =
      setup_cycles + static_cast<double>(waves) * cycles_of_wave(*this, warps / schedulers);
  for (int each = 0; each <= warps / schedulers; ++each) {
    const std::int64_t items =
        count - rest + std::min<std::int64_t>(rest, each * schedulers * lanes * blocks);
    const double all = cycles_with(items, before + (each > 0 ? cycles_of_wave(*this, each) : 0));
    if (all >= least) continue;
    least = all;
    best = items;
  }
  return best;
}

TilePlan plan_tiles(const ModularProblem& problem, double other_cycles, const Card& card,
                    std::size_t scratch_bytes) {
  if (problem.modulus.limbs > modular::most_tile_limbs) return {};
  const modular::RowLayout layout{ceil_div(problem.modulus.limbs, modular::block_limbs)};
  TilePlan plan{.limbs = layout.limbs(), .blocks = card.multiprocessors, .warps = most_tile_warps};
  for (; plan.warps > 0; plan.warps -= schedulers) {
    plan.shared_bytes =
        static_cast<int>(sizeof(Limb)) * modular::tile_memory_limbs(layout, plan.warps);
    if (plan.shared_bytes <= card.shared_bytes_per_block) break;
  }

  // A secret digit's power is found by reading them all from device memory.
  const int bits = problem.b.limbs * modular::limb_bits;
  const int best_window = std::min(modular::best_window(bits), problem.secret_exponent ? 3 : 5);
  const std::int64_t busy_warps = ceil_div(std::min(problem.count, plan.wave()), lanes);
  for (plan.widest_window = best_window; plan.widest_window > 0; --plan.widest_window) {
    plan.scratch_bytes =
        sizeof(Limb) * (modular::TileConstants{nullptr, plan.limbs}.count() * plan.limbs +
                        modular::tile_slot_limbs(layout, plan.widest_window, busy_warps));
    if (plan.scratch_bytes <= scratch_bytes) break;
  }
  if (plan.warps == 0 || plan.widest_window == 0) return {};

  // Fitted on an H100. Where tensor cores are slower, they slow the warp kernel more.
  const double blocks = layout.blocks;
  const double squaring = blocks * (7.6 * blocks + 4), product = 1.25 * squaring;
  plan.cycles =
      bits * (squaring + (problem.secret_exponent ? 1.3 : 1) * product / plan.widest_window) +
      3 * product;
  plan.other_cycles = other_cycles * (bits + bits / (best_window + 1.0) + 3);
  return plan.items_among(problem.count) > 0 ? plan : TilePlan();
}

}  // namespace cliffless::plan
