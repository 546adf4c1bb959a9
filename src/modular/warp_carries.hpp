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
  using Mask = decltype(Word{} < Word{});

  /// Adds each high part to the next limb's low one. That seldom carries further, so unless it
  /// `is_thorough` a vote decides whether to follow such carries.
  template <TopCarry top>
  CLIFFLESS_DEVICE static Sum<Number> settle(const Wide<Number>& parts, bool is_thorough = true) {
    const Number incoming = Limbs::template below<top == TopCarry::wrapped>(parts.high);
    Sum<Number> sum = {parts.low, 0};
    const Mask carries_on = add_to(sum.value, incoming);
    if (is_thorough || Warp::any(carries_on))
      sum.carry = ripple(sum.value, incoming, top == TopCarry::wrapped);
    if (top == TopCarry::returned)
      sum.carry += Warp::any(Limbs::has_top_limb() && parts.high[tiles - 1] != 0) ? 1 : 0;
    sum.value[tiles - 1] = Limbs::within(tiles - 1, sum.value[tiles - 1]);
    return sum;
  }

  /// The sum modulo R, unless this puts a lane in `doubt`. It takes no vote.
  CLIFFLESS_DEVICE static Number guess_low(const Wide<Number>& parts, Mask& doubt) {
    Number sum = parts.low;
    doubt = add_to(sum, Limbs::template below<false>(parts.high)) || doubt;
    sum[tiles - 1] = Limbs::within(tiles - 1, sum[tiles - 1]);
    return sum;
  }

  /// The same modulo R − 1, for high parts below `most_carried`. A low part that lacks no more than
  /// that to overflow is taken to do so. This is wrong only for limbs of nearly all ones, and right
  /// for the zeros above a short modulus, which all carry further.
  template <Limb most_carried>
  CLIFFLESS_DEVICE static Number guess_wrapped(const Wide<Number>& parts, Mask& doubt) {
    const auto is_near_overflow = [](Word low) { return low >= 0U - most_carried; };
    Number outgoing;
    CLIFFLESS_UNROLLED
    for (int tile = 0; tile < tiles; ++tile)
      outgoing[tile] = parts.high[tile] + (is_near_overflow(parts.low[tile]) ? Word{} + 1 : Word{});
    Number sum = Limbs::template below<true>(outgoing);
    CLIFFLESS_UNROLLED
    for (int tile = 0; tile < tiles; ++tile) {
      sum[tile] = Limbs::within(tile, sum[tile] + parts.low[tile]);
      doubt = is_near_overflow(sum[tile]) || doubt;
    }
    return sum;
  }

 private:
  /// Limb by limb. Returns the lanes in which one overflowed.
  CLIFFLESS_DEVICE static Mask add_to(Number& sum, const Number& term) {
    Mask overflowed = {};
    CLIFFLESS_UNROLLED
    for (int tile = 0; tile < tiles; ++tile) {
      sum[tile] += term[tile];
      overflowed = overflowed || sum[tile] < term[tile];
    }
    return overflowed;
  }

  /// With a bit for each limb that makes a carry, and for each that passes one on, an addition of
  /// integers finds the limbs that receive one. Returns the carry out of the highest.
  CLIFFLESS_DEVICE static Limb ripple(Number& value, const Number& added, bool wraps) {
    Array<Limb, tiles> makes;
    Array<Limb, tiles> passes;
    CLIFFLESS_UNROLLED
    for (int tile = 0; tile < tiles; ++tile) {
      const Word is_full = value[tile] == ~0U ? Word{} + 2 : Word{};
      const Word kind = value[tile] < added[tile] ? Word{} + 1 : is_full;
      const Word in_order =
          Warp::shuffle(Limbs::within(tile, kind), Limbs::lane_of(rematerialized(Warp::lane())));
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
