#include "cpu/modular/power_of_two.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "modular/products.hpp"

namespace cliffless::cpu {
namespace {

using Words = PowerOfTwoPart::Words;
using DoubleWord = __uint128_t;

constexpr int window_bits = 4;
using Table = std::array<Words, 1 << window_bits>;

/// Cut or padded to `count` words.
Words words_of(Limbs limbs, std::size_t count) {
  Words words(count);
  if (!limbs.empty())
    std::memcpy(words.data(), limbs.data(), std::min(limbs.size_bytes(), 8 * count));
  return words;
}

/// sum += a·b, without what does not fit.
void add_product(Words& sum, const Words& a, const Words& b) {
  for (std::size_t i = 0; i < std::min(a.size(), sum.size()); ++i) {
    std::uint64_t carry = 0;
    for (std::size_t j = 0; i + j < sum.size(); ++j) {
      const DoubleWord total = DoubleWord{a[i]} * (j < b.size() ? b[j] : 0) + sum[i + j] + carry;
      sum[i + j] = static_cast<std::uint64_t>(total);
      carry = static_cast<std::uint64_t>(total >> 64);
    }
  }
}

/// a *= b, without what does not fit. `spare` is as long as a, and saves an allocation.
void multiply(Words& a, const Words& b, Words& spare) {
  std::ranges::fill(spare, 0);
  add_product(spare, a, b);
  a.swap(spare);
}

/// a -= b, which is as long.
void subtract(Words& a, const Words& b) {
  std::uint64_t borrow = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const DoubleWord difference = DoubleWord{a[i]} - b[i] - borrow;
    a[i] = static_cast<std::uint64_t>(difference);
    borrow = static_cast<std::uint64_t>(difference >> 127);
  }
}

/// Reads every entry, so that no address tells which was wanted.
void select(const Table& table, std::uint64_t wanted, Words& chosen) {
  std::ranges::fill(chosen, 0);
  for (std::size_t entry = 0; entry < table.size(); ++entry) {
    std::uint64_t mask = 0 - (((entry ^ wanted) - 1) >> 63);
    asm("" : "+r"(mask));  // keeps the compiler from making a branch of it
    for (std::size_t i = 0; i < chosen.size(); ++i) chosen[i] |= table[entry][i] & mask;
  }
}

Words small_number(std::uint64_t value, std::size_t count) {
  Words words(count);
  words.at(0) = value;
  return words;
}

/// Each step of Newton's iteration, x·(2 - odd·x), doubles the bits that are right.
Words inverse_of(const Words& odd, int bits, std::size_t count) {
  Words inverse = small_number(1, count);
  Words spare(count);
  for (int right = 1; right < bits; right *= 2) {
    Words product = inverse;
    multiply(product, odd, spare);
    Words factor = small_number(2, count);
    subtract(factor, product);
    multiply(inverse, factor, spare);
  }
  return inverse;
}

/// What modular::product_of_powers needs of a ring.
struct WordRing {
  using Number = Words;

  std::size_t words;
  mutable std::array<Words, modular::job_slots(modular::widest_bucket_window)> slots = {};

  [[nodiscard]] Words one() const { return small_number(1, words); }
  [[nodiscard]] Words radix() const { return one(); }
  void keep(int slot, const Words& x) const { slots[slot] = x; }
  [[nodiscard]] const Words& kept(int slot) const { return slots[slot]; }

  [[nodiscard]] Words factor(modular::Natural x) const {
    return words_of({x.limbs, static_cast<std::size_t>(x.count)}, words);
  }

  [[nodiscard]] Words multiply(const Words& x, const Words& y) const {
    Words product(words);
    add_product(product, x, y);
    return product;
  }
};

}  // namespace

PowerOfTwoPart::PowerOfTwoPart(int twos, Limbs odd_part)
    : twos_(twos),
      words_(ceil_div(twos, 64)),
      odd_part_(words_of(odd_part, ceil_div(odd_part.size(), 2))),
      inverse_(inverse_of(odd_part_, twos, words_)) {}

Words PowerOfTwoPart::power(Limbs base, Limbs exponent) const {
  Words spare(words_);
  Table table = {small_number(1, words_), words_of(base, words_)};
  for (std::size_t entry = 2; entry < table.size(); ++entry) {
    table[entry] = table[entry - 1];
    multiply(table[entry], table[1], spare);
  }

  Words result = table[0];
  Words factor(words_);
  for (std::size_t bit = 32 * exponent.size(); bit > 0;) {
    bit -= window_bits;
    for (int i = 0; i < window_bits; ++i) multiply(result, result, spare);
    select(table, (exponent[bit / 32] >> bit % 32) % table.size(), factor);
    multiply(result, factor, spare);
  }
  return result;
}

Words PowerOfTwoPart::product(const modular::PieceTerms& terms) const {
  return product_of_powers(WordRing{words_}, terms, modular::widest_bucket_window);
}

void PowerOfTwoPart::combine(const Words& even_residue, std::span<std::uint32_t> number) const {
  // Adding multiples of the odd part leaves the residue modulo that as it is.
  Words multiple = even_residue;
  Words spare(words_);
  subtract(multiple, words_of(number, words_));
  multiply(multiple, inverse_, spare);
  multiple.back() &= ~std::uint64_t{0} >> (64 * words_ - twos_);

  Words sum = words_of(number, ceil_div(number.size(), 2));
  add_product(sum, multiple, odd_part_);
  std::memcpy(number.data(), sum.data(), number.size_bytes());
}

}  // namespace cliffless::cpu
