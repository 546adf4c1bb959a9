#include "modular/tile/plan.hpp"

#include <algorithm>
#include <cstdlib>

#include "modular/tile/batch.hpp"

namespace cliffless::plan {

TilePlan plan_tiles(const ModularProblem& problem, double other_cycles, const Card& card,
                    std::size_t scratch_bytes) {
  if (!getenv("TW") || other_cycles < 0 || problem.modulus.limbs > 64) return {};
  const modular::RowLayout layout{ceil_div(problem.modulus.limbs, modular::block_limbs)};
  TilePlan plan{
      .limbs = layout.limbs(), .blocks = card.multiprocessors, .warps = atoi(getenv("TW"))};
  while (4 * modular::tile_memory_limbs(layout, plan.warps) > card.shared_bytes_per_block)
    --plan.warps;
  plan.shared_bytes = 4 * modular::tile_memory_limbs(layout, plan.warps);
  plan.widest_window = std::min(atoi(getenv("TB")), modular::best_window(32 * problem.b.limbs));
  plan.scratch_bytes = 4 * (260 * plan.limbs + modular::tile_slot_limbs(layout, plan.widest_window,
                                                                        plan.warps * plan.blocks));
  (void)scratch_bytes;
  return plan;
}

}  // namespace cliffless::plan
