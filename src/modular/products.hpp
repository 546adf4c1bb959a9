// Products of many powers, by Pippenger's bucket method: the terms share their squarings, and each
// takes one product for a digit of its exponent.
#pragma once

#include <utility>

#include "modular/even_modulus.hpp"
#include "modular/powers.hpp"
#include "modular/problem.hpp"

namespace cliffless::modular {

/// A bit of one word says whether a bucket has been used.
inline constexpr int widest_bucket_window = 6;

/// What need not be in registers waits in slots, which leaves the longest products enough.
enum { total_slot = first_power_slot + 1, odd_result_slot, first_bucket_slot };

/// Of a ring for buckets, or for a test of primality.
CLIFFLESS_HOST_DEVICE constexpr int job_slots(int window) {
  return first_bucket_slot + (1 << window) - 1;
}

/// The terms of one item of a prodmod's step.
class PieceTerms {
 public:
  CLIFFLESS_DEVICE PieceTerms(const ModularProblem& step, std::int64_t item)
      : step_(step), place_(place_of(step, item)) {}

  /// Negative if the item is no piece.
  [[nodiscard]] CLIFFLESS_DEVICE int segment() const { return place_.segment; }
  [[nodiscard]] CLIFFLESS_DEVICE int count() const { return place_.count; }

  [[nodiscard]] CLIFFLESS_DEVICE Natural value(int term) const {
    return natural_at(step_.a, place_.first_value + term);
  }

  /// Of the longest exponent.
  [[nodiscard]] CLIFFLESS_DEVICE int bit_length() const {
    if (!step_.terms.has_exponents) return 1;
    int longest = 0;
    CLIFFLESS_ROLLED
    for (int term = 0; term < place_.count; ++term)
      longest = std::max(longest, exponent(term).bit_length());
    return longest;
  }

  [[nodiscard]] CLIFFLESS_DEVICE Limb digit(int term, int first, int width) const {
    return step_.terms.has_exponents ? exponent(term).bits(first, width) : 1;
  }

 private:
  struct Place {
    int segment, count = 0;
    std::int64_t first_value = 0, first_exponent = 0;
    bool is_denominator = false;
  };

  CLIFFLESS_DEVICE static Place place_of(const ModularProblem& step, std::int64_t item) {
    const ModularTerms& terms = step.terms;
    const std::int64_t pieces = terms.has_denominators ? step.count / 2 : step.count;
    const bool is_denominator = item >= pieces;
    const Piece piece =
        piece_at(terms.segments, terms.chunk, is_denominator ? item - pieces : item);
    if (piece.segment < 0) return {-1};
    const std::int64_t within = piece.first - terms.segments.begin(piece.segment);
    // An earlier round has left its denominators after its numerators.
    const std::int64_t skipped = is_denominator && !terms.has_exponents ? terms.segments.terms : 0;
    return {static_cast<int>(piece.segment),
            static_cast<int>(std::max<std::int64_t>(piece.end - piece.first, 0)),
            terms.repeats_a ? within : piece.first + skipped,
            terms.repeats_b ? within : piece.first, is_denominator};
  }

  /// Zero if the term belongs on the other side of the fraction.
  [[nodiscard]] CLIFFLESS_DEVICE Magnitude exponent(int term) const {
    const Magnitude found(natural_at(step_.b, place_.first_exponent + term), step_.signed_exponent);
    return found.is_negative() == place_.is_denominator ? found : Magnitude({nullptr, 0}, false);
  }

  const ModularProblem& step_;
  Place place_;
};

/// All but the squarings, for digits of `window` bits.
constexpr Limb bucket_products(int terms, int bits, int window) {
  const auto count = static_cast<Limb>(std::min<std::int64_t>(terms, 1 << 16));
  const Limb to_make_up = 3 * (limb_bits - std::countl_zero(count << window >> 2)) / 2;
  return ceil_div(bits, window) * (count - (count >> window) + (1 << window) + to_make_up);
}

/// The width of digits that takes the fewest.
constexpr int bucket_window(int terms, int bits, int widest_window) {
  const auto products = [&](int window) { return bucket_products(terms, bits, window); };
  int best = 1;
  for (int window = 2; window <= widest_window; ++window)
    best = products(window) < products(best) ? window : best;
  return best;
}

/// `ring.factor(value)` is the residue of the value over `ring.radix()`, as a number that has not
/// been brought into Montgomery's form is. One power of that makes up for all of them, where a
/// conversion would take a product for each.
template <class Ring, class Number = typename Ring::Number>
CLIFFLESS_DEVICE Number product_of_powers(const Ring& ring, const PieceTerms& terms,
                                          int widest_window) {
  const int length = terms.bit_length();
  const int window = bucket_window(terms.count(), length, widest_window);
  const auto slot = [](Limb digit) { return first_bucket_slot - 1 + static_cast<int>(digit); };
  const auto multiply_total = [&](const Number& x) {
    ring.keep(total_slot, ring.multiply(ring.kept(total_slot), x));
  };
  ring.keep(total_slot, ring.one());
  CLIFFLESS_ROLLED
  for (int first = round_up(length, window) - window; first >= 0; first -= window) {
    std::uint64_t used = 0;
    Limb weight = 0;
    CLIFFLESS_ROLLED
    for (int term = 0; term < terms.count(); ++term) {
      const Limb digit = terms.digit(term, first, window);
      if (digit == 0) continue;
      Number factor = ring.factor(terms.value(term));
      if ((used >> digit & 1) != 0) factor = ring.multiply(factor, ring.kept(slot(digit)));
      ring.keep(slot(digit), std::move(factor));
      used |= std::uint64_t{1} << digit;
      weight += digit;
    }
    if (used != 0) {
      // Bucket d is in the running product for d steps.
      int digit = highest_bit(used);
      Number running = ring.kept(slot(digit));
      CLIFFLESS_ROLLED
      while (digit > 0) {
        multiply_total(running);
        if ((used >> --digit & 1) != 0) running = ring.multiply(running, ring.kept(slot(digit)));
      }
      running = ring.radix();
      CLIFFLESS_ROLLED
      for (int bit = highest_bit(weight) - 1; bit >= 0; --bit) {
        running = ring.multiply(running, running);
        if ((weight >> bit & 1) != 0) running = ring.multiply(running, ring.radix());
      }
      multiply_total(running);
    }
    CLIFFLESS_ROLLED
    for (int i = 0; first > 0 && i < window; ++i) multiply_total(ring.kept(total_slot));
  }
  return ring.kept(total_slot);
}

/// Residues as product_of_powers wants them: modulo the odd part of the modulus, or else modulo R.
template <class Ring>
struct FactorRing {
  using Number = typename Ring::Number;

  const Ring& ring;
  bool is_modulo_radix;

  CLIFFLESS_DEVICE void keep(int slot, const Number& x) const { ring.keep(slot, x); }
  [[nodiscard]] CLIFFLESS_DEVICE Number kept(int slot) const { return ring.kept(slot); }
  [[nodiscard]] CLIFFLESS_DEVICE Number one() const { return constant(first_power_slot); }
  [[nodiscard]] CLIFFLESS_DEVICE Number radix() const { return constant(radix_slot); }

  [[nodiscard]] CLIFFLESS_DEVICE Number multiply(const Number& x, const Number& y) const {
    return is_modulo_radix ? ring.multiply_low(x, y) : ring.multiply(x, y);
  }

  [[nodiscard]] CLIFFLESS_DEVICE Number factor(Natural value) const {
    if (is_modulo_radix || value.count <= Ring::limbs) return Ring::load(value);
    return ring.multiply(ring.residue_of(value), Ring::small(1));
  }

  [[nodiscard]] CLIFFLESS_DEVICE Number constant(int slot) const {
    return is_modulo_radix ? Ring::small(1) : ring.kept(slot);
  }
};

/// The ring has been prepared for the modulus.
template <class Ring, class Number = typename Ring::Number>
CLIFFLESS_DEVICE Number product_of_piece(const Ring& ring, const PieceTerms& terms, Natural modulus,
                                         int widest_window) {
  const int twos = modulus.trailing_zeros();
  // As a loop, the products are compiled once.
  CLIFFLESS_ROLLED
  for (bool is_low = false;; is_low = true) {
    const Number x = product_of_powers(FactorRing<Ring>{ring, is_low}, terms, widest_window);
    if (is_low) return join(ring, modulus, twos, ring.kept(odd_result_slot), x);
    ring.keep(odd_result_slot, ring.value_of(x));
    if (twos == 0) return ring.kept(odd_result_slot);
  }
}

}  // namespace cliffless::modular
