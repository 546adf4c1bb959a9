// Residues modulo the odd part of a modulus, in Montgomery's form: x is held as some number below R
// that is congruent to x·R.
//
// An arithmetic (ThreadArithmetic or WarpArithmetic) offers numbers below R, and for them:
//   add, multiply_low    sums and products modulo R
//   multiply             some number below R that is congruent to x·y/R, after set_modulus
//   ladder               a function that squares x some times, and then perhaps multiplies it
//   guessing_ladder      on a warp, a quicker one whose branches depend on the numbers
//   keep, kept           slots in shared memory
// Few products but the ladders' are inlined: more copies would take minutes to compile.
#pragma once

#include "modular/integers.hpp"
#include "support/arithmetic.hpp"

namespace cliffless::modular {

/// The slots of an arithmetic.
inline constexpr int radix_slot = 0;        ///< R, in Montgomery's form
inline constexpr int first_power_slot = 1;  ///< 1; a base's further powers follow

template <class Arithmetic>
class Residues : public Integers<Arithmetic> {
  using Base = Integers<Arithmetic>;

 public:
  using Base::Base;
  using Base::limbs;
  using typename Base::Number;

  /// `length` is the modulus's in bits, and is not 0.
  CLIFFLESS_DEVICE void prepare(Natural modulus, int length) {
    const int twos = modulus.trailing_zeros();
    const Number odd = Base::load(modulus, twos);
    this->set_modulus(
        odd, this->negated_inverse(odd, lowest_limb(modulus, twos), Arithmetic::inverse_bits));

    // Shifted up to R/2 or more, the modulus needs subtracting from R only once.
    Number power = this->subtract({}, Base::load(modulus, length - limbs * limb_bits)).value;
    this->keep(first_power_slot, power);
    CLIFFLESS_ROLLED
    for (int i = 0; i < doublings(); ++i) power = sum(power, power);
    CLIFFLESS_ROLLED
    for (int bits = doublings(); bits < limbs * limb_bits; bits *= 2)
      power = this->multiply(power, power);
    this->keep(radix_slot, power);
  }

  [[nodiscard]] CLIFFLESS_DEVICE Number one() const { return this->kept(first_power_slot); }

  /// For x of any length, by Horner's rule in pieces of R.
  [[nodiscard]] CLIFFLESS_DEVICE Number residue_of(Natural x) const {
    Number residue = {};
    CLIFFLESS_ROLLED
    while (x.count > 0) {
      const int first = (x.count - 1) / limbs * limbs;
      const Number piece = Base::load({x.limbs + first, x.count - first});
      x.count = first;
      residue = this->multiply(sum(residue, piece), this->kept(radix_slot));
    }
    return residue;
  }

  [[nodiscard]] CLIFFLESS_DEVICE Number residue_of(Limb x) const {
    return this->multiply(Base::small(x), this->kept(radix_slot));
  }

  /// A carry is worth R, which is congruent to one(). That is at most R/2, so two rounds do.
  [[nodiscard]] CLIFFLESS_DEVICE Number sum(const Number& x, const Number& y) const {
    Sum<Number> total = this->add(x, y);
    CLIFFLESS_ROLLED
    while (total.carry != 0) total = this->add(total.value, one());
    return total.value;
  }

  /// The same holds for a borrow.
  [[nodiscard]] CLIFFLESS_DEVICE Number difference(const Number& x, const Number& y) const {
    Sum<Number> total = this->subtract(x, y);
    CLIFFLESS_ROLLED
    while (total.carry != 0) total = this->subtract(total.value, one());
    return total.value;
  }

  [[nodiscard]] CLIFFLESS_DEVICE bool is_zero(const Number& residue) const {
    return this->subtract({}, value_of(residue)).carry == 0;
  }

  /// The least number with this residue.
  [[nodiscard]] CLIFFLESS_DEVICE Number value_of(const Number& residue) const {
    const Number at_most_modulus = this->multiply(residue, Base::small(1));
    const Limb is_below = this->subtract(at_most_modulus, this->modulus()).carry;
    return Base::choose(mask_of(is_below), at_most_modulus, {});
  }

  /// Of the modulus's odd part.
  CLIFFLESS_DEVICE static Limb lowest_limb(Natural modulus, int twos) {
    return modulus.bits(twos + 16, 16) << 16 | modulus.bits(twos, 16);
  }

 private:
  /// 2 to this power becomes R by squarings alone.
  CLIFFLESS_DEVICE static constexpr int doublings() {
    int bits = limbs * limb_bits;
    while (bits % 2 == 0 && bits > 8) bits /= 2;
    return bits;
  }
};

}  // namespace cliffless::modular
