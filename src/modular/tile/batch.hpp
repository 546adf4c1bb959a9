// One warp's part of a batch whose items share an odd modulus.
#pragma once

#include "modular/problem.hpp"
#include "modular/tile/ring.hpp"

namespace cliffless::modular {

/// What one launch does.
struct TileWork {
  ModularProblem problem;
  TileConstants constants;
  Limb* slots;  ///< each warp's, one after another
  int widest_window;
};

/// A block's shared memory has the reduction matrix, and then each warp's rows.
constexpr int tile_memory_limbs(RowLayout layout, int warps) {
  return ReductionMatrix::limbs(layout) + warps * lanes * layout.pitch();
}

constexpr std::int64_t tile_slot_limbs(RowLayout layout, int window, std::int64_t warps) {
  return warps * lanes * tile_slots(window) * layout.limbs();
}

/// Takes every `warps`th tile from number `warp` on.
template <class Warp, int blocks>
CLIFFLESS_DEVICE void compute_tiles(const TileWork& work, typename Warp::Memory matrix,
                                    typename Warp::Memory rows, unsigned warp, unsigned warps) {
  const ModularProblem& problem = work.problem;
  const auto count = static_cast<Limb>(problem.count);
  if (warp * lanes >= count) return;
  const TileRing<Warp, blocks> ring(
      {rows, matrix, negated_inverse_of(problem.modulus.data[0]),
       work.slots + tile_slot_limbs({blocks}, work.widest_window, warp)},
      work.constants);
  const auto base_of = [&](Limb item) { return natural_at(problem.a, item); };
  const auto store = [&](Limb item, Natural value) {
    if (item >= count) return;
    CLIFFLESS_ROLLED
    for (int i = 0; i < problem.result.limbs; ++i) problem.result.item(item)[i] = value.limb(i);
  };
  CLIFFLESS_ROLLED
  for (Limb first = warp * lanes; first < count; first += warps * lanes) {
    const typename Warp::Word items = Warp::lane() + first;
    const typename Warp::Word read = items < count ? items : decltype(items){} + first;
    const TileExponents<Warp> exponents{problem.b.data, problem.b.stride, read, problem.b.limbs};
    const auto x = power(ring, ring.residue_of(base_of, problem.a.limbs, read), exponents,
                         work.widest_window, problem.secret_exponent);
    ring.take_values(x, store, items);
  }
}

}  // namespace cliffless::modular
