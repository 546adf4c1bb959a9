// Numbers that each fit in one thread's registers, on the integer multiplier.
#pragma once

#include "modular/carry_chain.hpp"

namespace cliffless::modular {

/// A sum of rows of products, in which no row ends below an earlier one.
///
/// A product goes to a pair of registers, and pairs start at even numbers. So products at even and
/// at odd positions are summed apart.
template <int limbs>
struct RowSums {
  Limb by_parity[2][2 * limbs + 2] = {};

  /// It runs through all rows, carrying 0 between them. Given a chain for each, the compiler starts
  /// more of them at once than there are registers for carries.
  CarryChain chain = {};

  /// Adds x[first..end) · y, where x[0] · y would lie at `position`.
  CLIFFLESS_DEVICE void add_row(int position, const Array<Limb, limbs>& x, int first, int end,
                                Limb y) {
    CLIFFLESS_UNROLLED
    for (int start = first; start < first + 2; ++start) {
      if (start >= end) continue;
      Limb* sums = by_parity[(position + start) % 2] + position;
      CLIFFLESS_UNROLLED
      for (int i = 0; i < limbs; ++i) {
        if (i >= start && i < end && (i - start) % 2 == 0)
          chain.add_product(sums[i], sums[i + 1], x[i], y);
      }
      // So far this limb has had only such carries, so it cannot overflow.
      Limb& above = sums[end + (end - start) % 2];
      above = chain.add(above, 0);
    }
  }

  template <int count>
  [[nodiscard]] CLIFFLESS_DEVICE Array<Limb, count> total() {
    Array<Limb, count> sum;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < count; ++i) sum[i] = chain.add(by_parity[0][i], by_parity[1][i]);
    return sum;
  }
};

/// See Residues for what an arithmetic offers.
template <int limb_count>
class ThreadArithmetic {
 public:
  using Team = OneThread;
  static constexpr int limbs = limb_count;
  static constexpr int words = limbs;
  static constexpr int inverse_bits = limb_bits;
  using Number = Array<Limb, words>;

  /// Limb i of the numbers that it keeps is at memory[i · spacing].
  CLIFFLESS_DEVICE ThreadArithmetic(Limb* memory, int spacing)
      : memory_(memory), spacing_(spacing) {}

  CLIFFLESS_DEVICE static Limb position(int word) { return word; }

  CLIFFLESS_DEVICE void keep(int slot, const Number& x) const {
    CLIFFLESS_UNROLLED
    for (int i = 0; i < limbs; ++i) memory_[(slot * limbs + i) * spacing_] = x[i];
  }

  [[nodiscard]] CLIFFLESS_DEVICE Number kept(int slot) const {
    Number x;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < limbs; ++i) x[i] = memory_[(slot * limbs + i) * spacing_];
    return x;
  }

  CLIFFLESS_DEVICE static Sum<Number> add(const Number& x, const Number& y) {
    Sum<Number> sum;
    CarryChain chain;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < limbs; ++i) sum.value[i] = chain.add(x[i], y[i]);
    sum.carry = chain.add(0, 0);
    return sum;
  }

  CLIFFLESS_OUT_OF_LINE static Number multiply_low(Number x, Number y) {
    RowSums<limbs> sums;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < limbs; ++i) sums.add_row(i, x, 0, limbs - i, y[i]);
    return sums.template total<limbs>();
  }

  CLIFFLESS_DEVICE void set_modulus(const Number& modulus, const Number& negated_inverse) {
    modulus_ = {modulus, negated_inverse[0]};
  }

  [[nodiscard]] CLIFFLESS_DEVICE Number modulus() const { return modulus_.value; }

  [[nodiscard]] CLIFFLESS_DEVICE Number multiply(const Number& x, const Number& y) const {
    return multiply(x, y, modulus_);
  }

  [[nodiscard]] CLIFFLESS_DEVICE auto ladder() const {
    return [this](Number x, int squarings, bool multiplies, const auto& factor) {
      CLIFFLESS_ROLLED
      for (int i = 0; i < squarings; ++i) x = square(x);
      return multiplies ? multiply(x, factor()) : x;
    };
  }

 private:
  using Product = Array<Limb, 2 * limbs>;

  struct Modulus {
    Number value;
    Limb negated_inverse;
  };

  CLIFFLESS_OUT_OF_LINE static Number multiply(Number x, Number y, Modulus modulus) {
    RowSums<limbs> sums;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < limbs; ++i) sums.add_row(i, x, 0, limbs, y[i]);
    return reduce(sums.template total<2 * limbs>(), modulus);
  }

  /// Each product of two different limbs is computed once, and doubled.
  [[nodiscard]] CLIFFLESS_DEVICE Number square(const Number& x) const {
    RowSums<limbs> sums;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < limbs; ++i) sums.add_row(i, x, i + 1, limbs, x[i]);
    Product product = sums.template total<2 * limbs>();
    CLIFFLESS_UNROLLED
    for (int i = 2 * limbs - 1; i > 0; --i) product[i] = product[i] << 1 | product[i - 1] >> 31;
    CarryChain chain;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < limbs; ++i)
      chain.add_product(product[2 * i], product[2 * i + 1], x[i], x[i]);
    return reduce(product, modulus_);
  }

  /// Adds the multiple of the modulus that clears the low half, a limb at a time, and drops that
  /// half.
  CLIFFLESS_DEVICE static Number reduce(const Product& product, const Modulus& modulus) {
    RowSums<limbs> multiple;
    Number result;
    std::uint64_t column = 0;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < 2 * limbs; ++i) {
      column += product[i];
      if (i < limbs) {
        const Limb low =
            static_cast<Limb>(column) + multiple.by_parity[0][i] + multiple.by_parity[1][i];
        multiple.add_row(i, modulus.value, 0, limbs, low * modulus.negated_inverse);
      }
      column += std::uint64_t{multiple.by_parity[0][i]} + multiple.by_parity[1][i];
      if (i >= limbs) result[i - limbs] = static_cast<Limb>(column);
      column >>= limb_bits;
    }
    // The modulus is odd, so its negation is its complement with the lowest bit set.
    const Limb overflow = mask_of(static_cast<Limb>(column));
    Number correction;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < limbs; ++i)
      correction[i] = (~modulus.value[i] | (i == 0 ? 1U : 0U)) & overflow;
    return add(result, correction).value;
  }

  Limb* memory_;
  int spacing_;
  Modulus modulus_ = {};
};

}  // namespace cliffless::modular
