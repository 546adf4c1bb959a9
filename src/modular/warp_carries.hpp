// Carries between the limbs of a number that is spread over a warp.
#pragma once

#include "modular/warp_limbs.hpp"

namespace cliffless::modular {

enum class TopCarry {
  dropped,   ///< the sum is modulo R
  returned,  ///< as Sum::carry, which is then 0 or 1
  wrapped,   ///< into the lowest limb: the sum is modulo R − 1, and 0 only if all its parts are
};

template <class Warp, int limbs>
class WarpCarries {
  using Limbs = WarpLimbs<Warp, limbs>;
  using Word = typename Warp::Word;
  using Number = typename Limbs::Number;
  static constexpr int tiles = Limbs::tiles;

 public:
  /// Adds each high part to the next limb's low one. That seldom carries further, so unless it
  /// `is_thorough` a vote decides whether to follow such carries.
  template <TopCarry top>
  CLIFFLESS_DEVICE static Sum<Number> settle(const Wide<Number>& parts, bool is_thorough = true) {
    const Number incoming = Limbs::template below<top == TopCarry::wrapped>(parts.high);
    Sum<Number> sum = {};
    decltype(Word{} < Word{}) carries_on = {};
    CLIFFLESS_UNROLLED
    for (int tile = 0; tile < tiles; ++tile) {
      sum.value[tile] = parts.low[tile] + incoming[tile];
      carries_on = carries_on || sum.value[tile] < incoming[tile];
    }
    if (is_thorough || Warp::any(carries_on))
      sum.carry = ripple(sum.value, incoming, top == TopCarry::wrapped);
    if (top == TopCarry::returned)
      sum.carry += Warp::any(Limbs::has_top_limb() && parts.high[tiles - 1] != 0) ? 1 : 0;
    sum.value[tiles - 1] = Limbs::within(tiles - 1, sum.value[tiles - 1]);
    return sum;
  }

 private:
  /// With a bit for each limb that makes a carry, and for each that passes one on, an addition of
  /// integers finds the limbs that receive one. Returns the carry out of the highest.
  CLIFFLESS_DEVICE static Limb ripple(Number& value, const Number& added, bool wraps) {
    Array<Limb, tiles> makes;
    Array<Limb, tiles> passes;
    CLIFFLESS_UNROLLED
    for (int tile = 0; tile < tiles; ++tile) {
      // NOLINTBEGIN(readability-avoid-nested-conditional-operator)
      const Word kind = value[tile] < added[tile] ? Word{} + 1
                        : value[tile] == ~0U      ? Word{} + 2
                                                  : Word{};
      // NOLINTEND(readability-avoid-nested-conditional-operator)
      const Word in_order = Warp::shuffle(Limbs::within(tile, kind), Limbs::lane_of(Warp::lane()));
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
        carry = static_cast<Limb>(total >> Limbs::limbs_in(tile));
      }
    }
    CLIFFLESS_UNROLLED
    for (int tile = 0; tile < tiles; ++tile)
      value[tile] += (Word{} + receives[tile]) >> Limbs::own_limb() & 1;
    return carry;
  }
};

}  // namespace cliffless::modular
