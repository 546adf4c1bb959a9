// Integers modulo R = 2^(32·limbs), in any arithmetic.
#pragma once

#include "modular/natural.hpp"

namespace cliffless::modular {

template <class Arithmetic>
class Integers : public Arithmetic {
  using Word = typename Arithmetic::ThreadGroup::Word;
  using Arithmetic::position;

 public:
  using Arithmetic::Arithmetic;
  using Arithmetic::limbs;
  using typename Arithmetic::Number;
  using typename Arithmetic::ThreadGroup;

  /// Drops `shift` bits from the bottom of x, or adds some if that is negative.
  CLIFFLESS_DEVICE static Number load(Natural x, int shift = 0) {
    const auto limb = [&](Word index) {
      return ThreadGroup::load_if(index < static_cast<Limb>(x.count), x.limbs, index);
    };
    const auto skipped = static_cast<Limb>(shift >> 5);
    const auto bits = static_cast<Limb>(shift & 31);
    return make([&](int i) {
      const Word index = position(i) + skipped;
      return limb(index) >> bits | (bits == 0 ? Word{} : limb(index + 1) << (limb_bits - bits));
    });
  }

  /// Limbs past the number's own become zeros.
  CLIFFLESS_DEVICE static void store(Limb* to, int count, const Number& x) {
    ThreadGroup::synchronize();  // others may still be reading what this replaces
    const auto write = [&](Word index, Word limb) {
      ThreadGroup::store_if(index < static_cast<Limb>(count), to, index, limb);
    };
    CLIFFLESS_UNROLLED
    for (int i = 0; i < Arithmetic::words; ++i) write(position(i), x[i]);
    CLIFFLESS_ROLLED
    for (int i = Arithmetic::words; i * ThreadGroup::members < count; ++i)
      write(position(i), Word{});
  }

  CLIFFLESS_DEVICE static Number small(Limb value) {
    return make([&](int i) { return position(i) == 0 ? Word{} + value : Word{}; });
  }

  /// `mask` is all ones for x, and zero for y.
  CLIFFLESS_DEVICE static Number choose(Limb mask, const Number& x, const Number& y) {
    return make([&](int i) { return (x[i] & mask) | (y[i] & ~mask); });
  }

  CLIFFLESS_DEVICE static Number complement(const Number& x) {
    return make([&](int i) { return ~x[i]; });
  }

  CLIFFLESS_DEVICE static Number low_bits(const Number& x, int count) {
    const auto whole = static_cast<Limb>(count / limb_bits);
    const Limb partial = (1U << count % limb_bits) - 1;
    return make([&](int i) {
      const Word at_edge = position(i) == whole ? x[i] & partial : Word{};
      return position(i) < whole ? x[i] : at_edge;
    });
  }

  /// The carry is 1 if y is the greater.
  [[nodiscard]] CLIFFLESS_DEVICE Sum<Number> subtract(const Number& x, const Number& y) const {
    const Sum<Number> sum = this->add(complement(x), y);
    return {complement(sum.value), sum.carry};
  }

  /// −1/x modulo at least 2^bits, for an odd x, by further steps of Newton's.
  [[nodiscard]] CLIFFLESS_DEVICE Number negated_inverse(const Number& x, Limb lowest_limb,
                                                        int bits) const {
    Number inverse = small(negated_inverse_of(lowest_limb));
    CLIFFLESS_ROLLED
    for (int right = limb_bits; right < bits; right *= 2)
      inverse =
          this->multiply_low(inverse, this->add(this->multiply_low(x, inverse), small(2)).value);
    return inverse;
  }

 private:
  /// Members that hold no limb of the number get zeros.
  template <class WordAt>
  CLIFFLESS_DEVICE static Number make(const WordAt& word_at) {
    Number x;
    CLIFFLESS_UNROLLED
    for (int i = 0; i < Arithmetic::words; ++i) {
      if ((i + 1) * ThreadGroup::members <= limbs)
        x[i] = word_at(i);
      else
        x[i] = position(i) < limbs ? word_at(i) : Word{};
    }
    return x;
  }
};

}  // namespace cliffless::modular
