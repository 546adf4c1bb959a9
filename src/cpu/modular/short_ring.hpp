// Residues of a few limbs, where OpenSSL's calls would cost more than its products.
#pragma once

#include <bit>
#include <type_traits>
#include <vector>

#include "modular/products.hpp"
#include "modular/thread_arithmetic.hpp"

namespace cliffless::cpu {

/// A test of primality has powers, for which lanes are sooner the better choice.
inline constexpr int most_short_factor_limbs = 16, most_short_candidate_limbs = 4;

/// A GPU thread's arithmetic, but with Montgomery products in words of 64 bits.
template <int limbs>
class ShortArithmetic : public modular::ThreadArithmetic<limbs, 1> {
  using Base = modular::ThreadArithmetic<limbs, 1>;
  static constexpr int size = limbs / 2;
  using Words = modular::Array<std::uint64_t, size>;

 public:
  using Base::Base;
  using typename Base::Number;
  static constexpr int inverse_bits = 64;

  void set_modulus(const Number& modulus, const Number& negated_inverse) {
    Base::set_modulus(modulus, negated_inverse);
    modulus_ = std::bit_cast<Words>(modulus);
    negated_inverse_ = std::bit_cast<Words>(negated_inverse)[0];
  }

  [[nodiscard]] Number multiply(const Number& x, const Number& y) const {
    const auto a = std::bit_cast<Words>(x), b = std::bit_cast<Words>(y);
    Words sum = {};
    __uint128_t top = 0;
    for (int i = 0; i < size; ++i) {
      const std::uint64_t quotient = (sum[0] + a[0] * b[i]) * negated_inverse_;
      __uint128_t product = 0, cleared = 0;
      for (int j = 0; j < size; ++j) {
        product = __uint128_t{a[j]} * b[i] + sum[j] + (product >> 64);
        cleared = __uint128_t{modulus_[j]} * quotient + static_cast<std::uint64_t>(product) +
                  (cleared >> 64);
        if (j > 0) sum[j - 1] = static_cast<std::uint64_t>(cleared);
      }
      top = (top >> 64) + (product >> 64) + (cleared >> 64);
      sum[size - 1] = static_cast<std::uint64_t>(top);
    }
    const std::uint64_t overflow = 0 - static_cast<std::uint64_t>(top >> 64);
    __int128_t difference = 0;
    for (int j = 0; j < size; ++j) {
      difference = (difference >> 64) + sum[j] - (modulus_[j] & overflow);
      sum[j] = static_cast<std::uint64_t>(difference);
    }
    return std::bit_cast<Number>(sum);
  }

  [[nodiscard]] auto ladder() const {
    return [this](Number x, int squarings, bool multiplies, const auto& factor) {
      for (int i = 0; i < squarings; ++i) x = multiply(x, x);
      return multiplies ? multiply(x, factor()) : x;
    };
  }

 private:
  Words modulus_ = {};
  std::uint64_t negated_inverse_ = 0;
};

/// Calls `use(ring)` with the shortest that holds `limbs`, which are at most `most`.
template <int most, class Use>
void with_short_ring(int limbs, int window, const Use& use) {
  if constexpr (most > 2) {
    if (limbs <= most / 2) return with_short_ring<most / 2>(limbs, window, use);
  }
  std::vector<modular::Limb> memory(modular::thread_memory_limbs(most, modular::job_slots(window)));
  modular::Residues<ShortArithmetic<most>> ring(memory.data());
  use(ring);
}

}  // namespace cliffless::cpu
