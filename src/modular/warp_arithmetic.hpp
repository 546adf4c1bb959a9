// Numbers that a warp holds together, and multiplies on tensor cores.
#pragma once

#include "modular/warp_carries.hpp"

#ifndef HELD
#define HELD 128
#endif

namespace cliffless::modular {

/// The limbs of shared memory that a warp needs, with this many slots for numbers that it keeps.
CLIFFLESS_HOST_DEVICE constexpr int warp_memory_limbs(int limbs, int slots) {
  return (4 + slots) * round_up(limbs, lanes) + 5 * factor_margin;
}

/// See Residues for what an arithmetic offers.
template <class Warp, int limb_count>
class WarpArithmetic {
  using Products = ByteProducts<Warp, limb_count>;
  using Carries = WarpCarries<Warp, limb_count>;
  using Word = typename Warp::Word;
  using Columns = typename Products::Columns;
  using Right = typename Products::Right;
  enum Factor { left_factor, right_factor, modulus_factor, inverse_factor, factors };

  struct Place {
    Limb* memory;
    bool is_secret;

    [[nodiscard]] CLIFFLESS_DEVICE Limb* factor(int index) const {
      return Warp::as_shared(memory) + factor_margin +
             index * (Products::tiles * lanes + factor_margin);
    }
  };

 public:
  using Team = Warp;
  static constexpr int limbs = limb_count;
  static constexpr int words = Products::tiles;
  static constexpr int inverse_bits = limbs * limb_bits;
  using Number = Array<Word, words>;

  /// `memory` has warp_memory_limbs().
  CLIFFLESS_DEVICE WarpArithmetic(Limb* memory, bool is_secret) : place_{memory, is_secret} {
    CLIFFLESS_UNROLLED
    for (int index = 0; index <= factors; ++index) {
      Warp::store_if(Warp::lane() < factor_margin, place_.factor(index) - factor_margin,
                     Warp::lane(), Word{});
    }
  }

  CLIFFLESS_DEVICE static Word position(int word) {
    return Products::limb_of(Warp::lane()) + static_cast<Limb>(word * lanes);
  }

  CLIFFLESS_DEVICE void keep(int slot, const Number& x) const {
    write(place_.factor(factors) + slot * words * lanes, x);
  }

  [[nodiscard]] CLIFFLESS_DEVICE Number kept(int slot) const {
    return read(place_.factor(factors) + slot * words * lanes);
  }

  [[nodiscard]] CLIFFLESS_DEVICE Sum<Number> add(const Number& x, const Number& y) const {
    return Carries::template settle<TopCarry::returned>(limb_sums(x, y), place_.is_secret);
  }

  [[nodiscard]] CLIFFLESS_DEVICE Number multiply_low(const Number& x, const Number& y) const {
    return multiply_low(x, y, place_);
  }

  CLIFFLESS_DEVICE void set_modulus(const Number& modulus, const Number& negated_inverse) {
    publish(place_, modulus_factor, modulus);
    publish(place_, inverse_factor, negated_inverse);
  }

  [[nodiscard]] CLIFFLESS_DEVICE Number modulus() const {
    return read(place_.factor(modulus_factor));
  }

  [[nodiscard]] CLIFFLESS_DEVICE Number multiply(const Number& x, const Number& y) const {
    return multiply(x, y, place_);
  }

  /// It keeps the modulus and its inverse in registers, where they fit.
  [[nodiscard]] CLIFFLESS_DEVICE auto ladder() const {
    return [place = place_, modulus = load_constant(place_, modulus_factor),
            inverse = load_constant(place_, inverse_factor)](Number x, int squarings,
                                                             bool multiplies, const auto& factor) {
      const auto constant = [&](Factor which) {
        if constexpr (limbs > HELD) return load_constant(place, which);
        return which == modulus_factor ? modulus : inverse;
      };
      const Number y = factor();
      publish(place, right_factor, y);
      CLIFFLESS_ROLLED
      for (int i = 0; i < squarings + (multiplies ? 1 : 0); ++i) {
        const Limb* left = publish(place, left_factor, x);
        const Limb* right = i < squarings ? left : place.factor(right_factor);
        const Word estimate = top_product(top(x), i < squarings ? top(x) : top(y));
        x = reduce(Products::both_halves(left, Products::load_right(right)), estimate, place,
                   constant);
      }
      return x;
    };
  }

 private:
  CLIFFLESS_OUT_OF_LINE static Number multiply_low(Number x, Number y, Place place) {
    const Limb* left = publish(place, left_factor, x);
    const Limb* right = publish(place, right_factor, y);
    return low_limbs(Products::low_half(left, Products::load_right(right)), place);
  }

  CLIFFLESS_OUT_OF_LINE static Number multiply(Number x, Number y, Place place) {
    const Limb* left = publish(place, left_factor, x);
    const Limb* right = publish(place, right_factor, y);
    return reduce(Products::both_halves(left, Products::load_right(right)), top_product(top(x), top(y)),
                  place, [&](Factor constant) { return load_constant(place, constant); });
  }

  CLIFFLESS_DEVICE static Right load_constant(Place place, Factor which) {
    return Products::load_right(place.factor(which));
  }

  CLIFFLESS_DEVICE static void write(Limb* to, const Number& x) {
    CLIFFLESS_UNROLLED
    for (int i = 0; i < words; ++i) Warp::store(to + i * lanes, position(0), x[i]);
  }

  CLIFFLESS_DEVICE static Number read(const Limb* from) {
    Number x;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < words; ++i) x[i] = Warp::load(from + i * lanes, position(0));
    return x;
  }

  /// Lets all lanes see all of x.
  CLIFFLESS_DEVICE static const Limb* publish(Place place, Factor index, const Number& x) {
    Warp::synchronize();
    write(place.factor(index), x);
    Warp::synchronize();
    return place.factor(index);
  }

  CLIFFLESS_DEVICE static Array<Wide<Word>, words> limb_sums(const Number& x, const Number& y) {
    Array<Wide<Word>, words> sums;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < words; ++i)
      sums[i] = {x[i] + y[i], x[i] + y[i] < x[i] ? Word{} + 1 : Word{}};
    return sums;
  }

  CLIFFLESS_DEVICE static Number low_limbs(const Columns& columns, Place place) {
    const auto parts = Products::template limbs_of<1>(columns);
    return Carries::template settle<TopCarry::dropped>(parts, place.is_secret).value;
  }

  CLIFFLESS_DEVICE static Word top(const Number& x) { return x[words - 1]; }

  /// In the top lane, x·y / R² in units of 2⁻³¹, and at most a few of them short.
  CLIFFLESS_DEVICE static Word top_product(Word x, Word y) {
    return Warp::multiply_add(x, y, Wide<Word>{}).high >> 1;
  }

  /// Montgomery's reduction of a product t, all limbs at once: h = (t + q·n) / R, where q makes
  /// that exact. Modulo R − 1, dividing by R does nothing, so h is the cyclic sum of t and q·n,
  /// with no carry to be fetched from a low half. An estimate of h shows whether that sum wrapped.
  template <class Constant>
  CLIFFLESS_DEVICE static Number reduce(const Wide<Columns>& t, Word t_estimate, Place place,
                                        const Constant& constant) {
    const Limb* t_low = publish(place, left_factor, low_limbs(t.low, place));
    const Number q = low_limbs(Products::low_half(t_low, constant(inverse_factor)), place);

    Columns sums;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < 4 * words; ++i)
      sums[i / 4][i % 4] = t.low[i / 4][i % 4] + t.high[i / 4][i % 4];
    Products::add_cyclic(sums, publish(place, left_factor, q), constant(modulus_factor));
    const auto parts = Products::template limbs_of<2>(sums);
    const Number h = Carries::template settle<TopCarry::wrapped>(parts, place.is_secret).value;

    const Number n = read(place.factor(modulus_factor));
    const Word missing = t_estimate + top_product(top(q), top(n)) - (top(h) >> 1);
    const Limb wrapped =
        Warp::ballot(Warp::lane() == Carries::top_lane() && missing + (1U << 30) >= 1U << 31) != 0;
    if (!place.is_secret && wrapped == 0) return h;
    // The true h is greater by R − 1, so taking n from it adds n's complement.
    Number complement;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < words; ++i) complement[i] = ~n[i] & mask_of(wrapped);
    return Carries::template settle<TopCarry::dropped>(limb_sums(h, complement), place.is_secret)
        .value;
  }

  Place place_;
};

}  // namespace cliffless::modular
