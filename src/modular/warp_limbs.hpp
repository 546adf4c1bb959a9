// Which lane of a warp has which limb of a number: each has one of every tile of 32, in the order
// in which the tensor cores deliver them.
#pragma once

#include "modular/words.hpp"
#include "support/arithmetic.hpp"

namespace cliffless::modular {

inline constexpr int lanes = 32;

template <class Warp, int limbs>
struct WarpLimbs {
  using Word = typename Warp::Word;
  static constexpr int tiles = ceil_div(limbs, lanes);

  /// Lanes past the highest limb have zeros.
  using Number = Array<Word, tiles>;

  /// Within a tile.
  CLIFFLESS_DEVICE static Word own_limb() { return Warp::lane() / 4 + Warp::lane() % 4 * 8; }
  CLIFFLESS_DEVICE static Word lane_of(Word limb) { return limb % 8 * 4 + limb / 8; }

  CLIFFLESS_DEVICE static constexpr int limbs_in(int tile) {
    return tile < tiles - 1 ? lanes : limbs - tile * lanes;
  }

  CLIFFLESS_DEVICE static auto has_top_limb() { return own_limb() == (limbs - 1) % lanes; }

  CLIFFLESS_DEVICE static Word within(int tile, Word word) {
    if (limbs_in(tile) == lanes) return word;
    return own_limb() < static_cast<Limb>(limbs_in(tile)) ? word : Word{};
  }

  /// For each limb the one below it. Below the lowest is the highest if it `wraps`, else zero.
  template <bool wraps>
  CLIFFLESS_DEVICE static Number below(const Number& x) {
    const Word from = lane_of((own_limb() + lanes - 1) % lanes);
    Number result;
    CLIFFLESS_UNROLLED
    for (int tile = 0; tile < tiles; ++tile) {
      const Word of_tile_below = x[(tile + tiles - 1) % tiles];
      result[tile] = Warp::shuffle(own_limb() == lanes - 1 ? of_tile_below : x[tile], from);
    }
    if (!wraps || limbs % lanes != 0) {
      const Word top_lane = lane_of(Word{} + (limbs - 1) % lanes);
      const Word lowest = wraps ? Warp::shuffle(x[tiles - 1], top_lane) : Word{};
      result[0] = own_limb() == 0 ? lowest : result[0];
    }
    return result;
  }
};

}  // namespace cliffless::modular
