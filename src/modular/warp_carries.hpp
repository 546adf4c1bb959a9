// Carries between the limbs of a number that is spread over a warp.
#pragma once

#include "modular/byte_products.hpp"

namespace cliffless::modular {

enum class TopCarry {
  dropped,   ///< the sum is modulo R
  returned,  ///< as Sum::carry
  wrapped,   ///< into the lowest limb: the sum is modulo R − 1, and 0 only if all its parts are
};

template <class Warp, int limbs>
class WarpCarries {
  using Products = ByteProducts<Warp, limbs>;
  using Word = typename Warp::Word;
  static constexpr int tiles = Products::tiles;
  using Number = Array<Word, tiles>;

 public:
  /// The lane that has the highest limb.
  CLIFFLESS_DEVICE static Word top_lane() {
    return Products::lane_of(Word{} + (limbs - 1) % lanes);
  }

  /// Adds each part's high word to the next limb. That seldom carries further, and a short cut
  /// makes use of it unless the number `is_secret`. Lanes past the highest limb get zeros.
  template <TopCarry top>
  CLIFFLESS_DEVICE static Sum<Number> settle(const Array<Wide<Word>, tiles>& parts,
                                             bool is_secret) {
    const Word limb = Products::limb_of(Warp::lane());
    const Word below = Products::lane_of((limb + lanes - 1) % lanes);
    constexpr bool wraps_by_itself = top == TopCarry::wrapped && limbs % lanes == 0;
    Word from_top = {};
    if (top != TopCarry::dropped && !wraps_by_itself)
      from_top = Warp::shuffle(parts[tiles - 1].high, top_lane());

    Sum<Number> sum = {};
    Number overflows;
    Word any_overflow = {};
    CLIFFLESS_UNROLLED
    for (int tile = 0; tile < tiles; ++tile) {
      const Word from_tile_below = parts[(tile + tiles - 1) % tiles].high;
      Word incoming = Warp::shuffle(limb == lanes - 1 ? from_tile_below : parts[tile].high, below);
      if (tile == 0 && !wraps_by_itself)
        incoming = limb != 0 ? incoming : top == TopCarry::wrapped ? from_top : Word{};
      sum.value[tile] = parts[tile].low + incoming;
      overflows[tile] = within(tile, sum.value[tile] < incoming ? Word{} + 1 : Word{});
      any_overflow |= overflows[tile];
    }
    if (is_secret || Warp::ballot(any_overflow != 0) != 0)
      sum.carry = ripple(sum.value, overflows, top == TopCarry::wrapped);
    if (top == TopCarry::returned) sum.carry += Warp::ballot(from_top != 0) & 1;
    sum.value[tiles - 1] = within(tiles - 1, sum.value[tiles - 1]);
    return sum;
  }

 private:
  CLIFFLESS_DEVICE static constexpr int limbs_in(int tile) {
    return tile < tiles - 1 ? lanes : limbs - tile * lanes;
  }

  CLIFFLESS_DEVICE static Word within(int tile, Word word) {
    if (limbs_in(tile) == lanes) return word;
    return Products::limb_of(Warp::lane()) < static_cast<Limb>(limbs_in(tile)) ? word : Word{};
  }

  /// With a bit for each limb that makes a carry, and for each that passes one on, an addition of
  /// integers finds the limbs that receive one. Returns the carry out of the highest.
  CLIFFLESS_DEVICE static Limb ripple(Number& value, const Number& overflows, bool wraps) {
    Array<Limb, tiles> makes;
    Array<Limb, tiles> passes;
    CLIFFLESS_UNROLLED
    for (int tile = 0; tile < tiles; ++tile) {
      const Word flags = within(tile, value[tile] == ~0U ? Word{} + 2 : overflows[tile]);
      const Word in_order = Warp::shuffle(flags, Products::lane_of(Warp::lane()));
      makes[tile] = Warp::ballot(in_order == 1);
      passes[tile] = Warp::ballot(in_order == 2);
    }
    Array<Limb, tiles> receives;
    Limb carry = 0;
    CLIFFLESS_UNROLLED
    for (int round = 0; round < (wraps ? 2 : 1); ++round) {
      CLIFFLESS_UNROLLED
      for (int tile = 0; tile < tiles; ++tile) {
        const std::uint64_t total = 2 * std::uint64_t{makes[tile]} + passes[tile] + carry;
        receives[tile] = static_cast<Limb>(total) ^ passes[tile];
        carry = static_cast<Limb>(total >> limbs_in(tile));
      }
    }
    CLIFFLESS_UNROLLED
    for (int tile = 0; tile < tiles; ++tile)
      value[tile] += (Word{} + receives[tile]) >> Products::limb_of(Warp::lane()) & 1;
    return carry;
  }
};

}  // namespace cliffless::modular
