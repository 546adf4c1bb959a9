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

  [[nodiscard]] CLIFFLESS_DEVICE std::uint64_t column(int i) const {
    return std::uint64_t{by_parity[0][i]} + by_parity[1][i];
  }

  [[nodiscard]] CLIFFLESS_DEVICE Array<Limb, limbs> low_half() {
    Array<Limb, limbs> sum;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < limbs; ++i) sum[i] = chain.add(by_parity[0][i], by_parity[1][i]);
    return sum;
  }
};

/// The limbs of shared memory that a thread needs, with this many slots for numbers that it keeps.
constexpr int thread_memory_limbs(int limbs, int slots) { return (1 + slots) * limbs; }

/// See Residues for what an arithmetic offers. A thread's limbs in memory lie `spacing` apart, so
/// that it keeps to its own bank whatever slot it reads.
template <int limb_count, int spacing>
class ThreadArithmetic {
 public:
  using ThreadGroup = OneThread;
  static constexpr int limbs = limb_count;
  static constexpr int words = limbs;
  static constexpr int inverse_bits = limb_bits;
  using Number = Array<Limb, words>;

  /// `memory` has thread_memory_limbs().
  CLIFFLESS_DEVICE explicit ThreadArithmetic(Limb* memory) : memory_(memory) {}

  CLIFFLESS_DEVICE static Limb position(int word) { return word; }

  CLIFFLESS_DEVICE void keep(int slot, const Number& x) const { write(memory_, slot + 1, x); }
  [[nodiscard]] CLIFFLESS_DEVICE Number kept(int slot) const { return read(memory_, slot + 1); }

  CLIFFLESS_DEVICE static Sum<Number> add(const Number& x, const Number& y) {
    Sum<Number> sum;
    CarryChain chain;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < limbs; ++i) sum.value[i] = chain.add(x[i], y[i]);
    sum.carry = chain.add(0, 0);
    return sum;
  }

  CLIFFLESS_DEVICE static Number multiply_low(const Number& x, const Number& y) {
    RowSums<limbs> sums;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < limbs; ++i) sums.add_row(i, x, 0, limbs - i, y[i]);
    return sums.low_half();
  }

  CLIFFLESS_DEVICE void set_modulus(const Number& modulus, const Number& negated_inverse) {
    write(memory_, 0, modulus);
    negated_inverse_ = negated_inverse[0];
  }

  [[nodiscard]] CLIFFLESS_DEVICE Number modulus() const { return read(memory_, 0); }

  [[nodiscard]] CLIFFLESS_DEVICE Number multiply(const Number& x, const Number& y) const {
    // A call would pass more than 128 bytes through local memory.
    if constexpr (sizeof(Number) > 128)
      return product(x, y, memory_, negated_inverse_);
    else
      return call_product(x, y, memory_, negated_inverse_);
  }

  [[nodiscard]] CLIFFLESS_DEVICE auto ladder() const {
    return [this](Number x, int squarings, bool multiplies, const auto& factor) {
      const Modulus held = {modulus(), negated_inverse_};
      CLIFFLESS_ROLLED
      for (int i = 0; i < squarings; ++i) x = square(x, held);
      return multiplies ? multiply(x, factor()) : x;
    };
  }

 private:
  struct Modulus {
    Number value;
    Limb negated_inverse;
  };

  CLIFFLESS_DEVICE static void write(Limb* memory, int place, const Number& x) {
    CLIFFLESS_UNROLLED
    for (int i = 0; i < limbs; ++i) memory[(place * limbs + i) * spacing] = x[i];
  }

  CLIFFLESS_DEVICE static Number read(Limb* memory, int place) {
    Number x;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < limbs; ++i)
      x[i] = ThreadGroup::as_shared(memory)[(place * limbs + i) * spacing];
    return x;
  }

  CLIFFLESS_OUT_OF_LINE static Number call_product(Number x, Number y, Limb* memory,
                                                   Limb negated_inverse) {
    return product(x, y, memory, negated_inverse);
  }

  CLIFFLESS_DEVICE static Number product(const Number& x, const Number& y, Limb* memory,
                                         Limb negated_inverse) {
    return montgomery_product(
        {read(memory, 0), negated_inverse},
        [&](RowSums<limbs>& sums, int i) { sums.add_row(i, x, 0, limbs, y[i]); },
        [](int /*i*/) { return 0U; });
  }

  /// Row i is x[i] times itself and twice the limbs above it, which saves a quarter of the work.
  CLIFFLESS_DEVICE static Number square(const Number& x, const Modulus& modulus) {
    Number row;
    CLIFFLESS_UNROLLED
    for (int i = 2; i < limbs; ++i) row[i] = x[i] << 1 | x[i - 1] >> 31;
    const auto add_row = [&](RowSums<limbs>& sums, int i) {
      row[i] = x[i];
      if (i + 1 < limbs) row[i + 1] = x[i + 1] << 1;
      sums.add_row(i, row, i, limbs, x[i]);
    };
    const Limb doubled_out = mask_of(x[limbs - 1] >> 31);
    return montgomery_product(modulus, add_row,
                              [&](int i) { return i + 1 < limbs ? x[i] & doubled_out : 0U; });
  }

  /// After each row of the product, adds the multiple of the modulus that clears one more limb,
  /// and drops that limb. `late_term(i)` is added to limb i of the result.
  template <class AddRow, class LateTerm>
  CLIFFLESS_DEVICE static Number montgomery_product(const Modulus& modulus, const AddRow& add_row,
                                                    const LateTerm& late_term) {
    RowSums<limbs> sums;
    std::uint64_t column = 0;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < limbs; ++i) {
      add_row(sums, i);
      const auto low = static_cast<Limb>(column + sums.column(i));
      sums.add_row(i, modulus.value, 0, limbs, low * modulus.negated_inverse);
      column = (column + sums.column(i)) >> limb_bits;
    }
    Number result;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < limbs; ++i) {
      column += sums.column(limbs + i) + late_term(i);
      result[i] = static_cast<Limb>(column);
      column >>= limb_bits;
    }
    column += sums.column(2 * limbs);
    // The modulus is odd, so its negation is its complement with the lowest bit set.
    const Limb overflow = mask_of(static_cast<Limb>(column));
    Number correction;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < limbs; ++i)
      correction[i] = (~modulus.value[i] | (i == 0 ? 1U : 0U)) & overflow;
    return add(result, correction).value;
  }

  Limb* memory_;
  Limb negated_inverse_ = 0;
};

}  // namespace cliffless::modular
