// Inverses by Lehmer's form of Euclid's algorithm, which takes any modulus. One thread does it all.
//
// The remainders x and y start as the modulus and the value. Multiples of either are taken off the
// other until one is zero, while x ≡ −u·value and y ≡ v·value. Since x·v + y·u stays the modulus,
// u and v never outgrow it. A multiple may be too small: that only leaves more for the next step.
#pragma once

#include <algorithm>
#include <bit>
#include <type_traits>

#include "modular/natural.hpp"

namespace cliffless::modular {

/// Digit is the widest type that the processor multiplies: 32 bits on a GPU, and 64 on a CPU.
template <class Digit>
class Euclid {
  static constexpr int digit_bits = 8 * sizeof(Digit);
  static constexpr int digit_limbs = digit_bits / limb_bits;
  using Double = std::conditional_t<digit_limbs == 1, std::uint64_t, __uint128_t>;
  using SignedDouble = std::conditional_t<digit_limbs == 1, std::int64_t, __int128_t>;

 public:
  static constexpr int memory_digits(int value_limbs, int modulus_limbs) {
    return 2 * digits_for(std::max(value_limbs, modulus_limbs)) + 2 * digits_for(modulus_limbs) + 2;
  }

  /// The modulus is not zero.
  CLIFFLESS_DEVICE Euclid(Digit* memory, Natural value, Natural modulus)
      : modulus_(modulus),
        length_(digits_for(std::max(value.count, modulus.count))),
        x_(memory),
        y_(x_ + length_),
        u_(y_ + length_),
        v_(u_ + digits_for(modulus.count) + 1) {
    for (int i = 0; i < length_; ++i) {
      x_[i] = digit_of(modulus, i);
      y_[i] = digit_of(value, i);
    }
    for (int i = 0; i <= digits_for(modulus.count); ++i) u_[i] = v_[i] = 0;
    v_[0] = 1;
  }

  /// Writes the inverse, or zero if there is none. `result` may be the value or the modulus.
  CLIFFLESS_DEVICE bool invert(Limb* result, int limbs) {
    if (length_ == 1) {
      divide_digits();
    } else {
      while (take_lehmer_step() || take_division_step()) {
      }
    }
    const bool exists = length_ == 1 && (x_[0] | y_[0]) == 1;
    const int used = exists && modulus_.bit_length() > 1 ? modulus_.count : 0;
    const bool negates = x_[0] == 1;
    std::int64_t sum = 0;
    for (int i = 0; i < used; ++i) {
      sum += negates ? std::int64_t{modulus_.limbs[i]} - limb_of(u_, i) : limb_of(v_, i);
      result[i] = static_cast<Limb>(sum);
      sum >>= limb_bits;
    }
    for (int i = used; i < limbs; ++i) result[i] = 0;
    return exists;
  }

 private:
  /// Takes x and y to xx·x − xy·y and yy·y − yx·x. Each element is below half a digit's range.
  struct Matrix {
    Digit xx = 1, xy = 0, yx = 0, yy = 1;

    [[nodiscard]] CLIFFLESS_DEVICE Matrix after(const Matrix& m) const {
      return {xx * m.xx + xy * m.yx, xx * m.xy + xy * m.yy, yx * m.xx + yy * m.yx,
              yx * m.xy + yy * m.yy};
    }
  };

  static constexpr int digits_for(int limbs) { return (limbs + digit_limbs - 1) / digit_limbs; }

  CLIFFLESS_DEVICE static Digit digit_of(Natural x, int index) {
    if constexpr (digit_limbs == 1)
      return x.limb(index);
    else
      return Digit{x.limb(2 * index + 1)} << limb_bits | x.limb(2 * index);
  }

  CLIFFLESS_DEVICE static Limb limb_of(const Digit* x, int index) {
    return static_cast<Limb>(x[index / digit_limbs] >> index % digit_limbs * limb_bits);
  }

  CLIFFLESS_DEVICE static int zeros_above(Digit digit) {
    if constexpr (digit_limbs == 1)
      return leading_zeros(digit);
    else
      return std::countl_zero(digit);
  }

  CLIFFLESS_DEVICE static int bit_length(const Digit* x, int length) {
    while (length > 0 && x[length - 1] == 0) --length;
    return length == 0 ? 0 : length * digit_bits - zeros_above(x[length - 1]);
  }

  /// The two digits' worth below bit `end`, which is positive.
  CLIFFLESS_DEVICE static Double bits_below(const Digit* x, int end) {
    const int top = (end - 1) / digit_bits;
    const int shift = (top + 1) * digit_bits - end;
    const auto digit = [x](int index) { return index >= 0 ? x[index] : 0; };
    return (Double{x[top]} << digit_bits | digit(top - 1)) << shift |
           Double{digit(top - 2)} << shift >> digit_bits;
  }

  /// At most x / y, and 0 only if that is. It is below 2³¹.
  CLIFFLESS_DEVICE static Limb quotient(std::uint64_t x, std::uint64_t y) {
#ifdef __CUDA_ARCH__
    const float estimate = __fdividef(__ull2float_rz(x), __ull2float_ru(y)) * (1 - 0x1p-21F);
    return max(__float2uint_rz(estimate), x >= y ? 1U : 0U);
#else
    return static_cast<Limb>(x / y);
#endif
  }

  /// Steps that keep both above 2³³. Whatever bits lie below x and y, they then stay positive.
  CLIFFLESS_DEVICE static Matrix reduce_tops(std::uint64_t x, std::uint64_t y) {
    constexpr std::uint64_t least = std::uint64_t{1} << 33;
    Matrix m;
    for (bool goes_on = x >= least && y >= least; goes_on;) {
      const Limb p = quotient(x - least, y);
      x -= p * y;
      m.xx += p * m.yx;
      m.xy += p * m.yy;
      const Limb q = quotient(y - least, x);
      y -= q * x;
      m.yx += q * m.xx;
      m.yy += q * m.xy;
      goes_on = (p | q) != 0;
    }
    return m;
  }

  /// For two digits of each.
  CLIFFLESS_DEVICE static Matrix matrix_for(Double x, Double y) {
    if constexpr (digit_limbs == 1) {
      return reduce_tops(x, y);
    } else {
      const Matrix m = reduce_tops(x >> 64, y >> 64);
      const Double next_x = m.xx * x - m.xy * y, next_y = m.yy * y - m.yx * x;
      const int shift = 64 - zeros_above((next_x | next_y) >> 64);
      return reduce_tops(next_x >> shift, next_y >> shift).after(m);
    }
  }

  /// All the steps, for numbers of one digit.
  CLIFFLESS_DEVICE void divide_digits() {
    Digit x = *x_, y = *y_, u = 0, v = 1;
    while (y != 0) {
      u += x / y * v;
      x %= y;
      if (x == 0) break;
      v += y / x * u;
      y %= x;
    }
    *x_ = x;
    *y_ = y;
    *u_ = u;
    *v_ = v;
  }

  /// Takes off almost a digit of each, unless one is far below the other or very near it.
  CLIFFLESS_DEVICE bool take_lehmer_step() {
    while ((x_[length_ - 1] | y_[length_ - 1]) == 0) --length_;
    const int end = length_ * digit_bits - zeros_above(x_[length_ - 1] | y_[length_ - 1]);
    const Matrix m = matrix_for(bits_below(x_, end), bits_below(y_, end));
    if ((m.xy | m.yx) == 0) return false;

    SignedDouble x_sum = 0, y_sum = 0;
    CLIFFLESS_UNROLLED_FOUR_TIMES
    for (int i = 0; i < length_; ++i) {
      const Double x = x_[i], y = y_[i];
      x_sum += static_cast<SignedDouble>(m.xx * x - m.xy * y);
      y_sum += static_cast<SignedDouble>(m.yy * y - m.yx * x);
      x_[i] = static_cast<Digit>(x_sum);
      y_[i] = static_cast<Digit>(y_sum);
      x_sum >>= digit_bits;
      y_sum >>= digit_bits;
    }
    Double u_sum = 0, v_sum = 0;
    CLIFFLESS_UNROLLED_FOUR_TIMES
    for (int i = 0; i < cofactor_length_; ++i) {
      const Double u = u_[i], v = v_[i];
      u_sum += m.xx * u + m.xy * v;
      v_sum += m.yx * u + m.yy * v;
      u_[i] = static_cast<Digit>(u_sum);
      v_[i] = static_cast<Digit>(v_sum);
      u_sum >>= digit_bits;
      v_sum >>= digit_bits;
    }
    u_[cofactor_length_] = static_cast<Digit>(u_sum);
    v_[cofactor_length_] = static_cast<Digit>(v_sum);
    cofactor_length_ += (u_sum | v_sum) != 0 ? 1 : 0;
    return true;
  }

  /// Takes the top bits of the quotient, or all of it for a divisor of one digit. False if either
  /// is zero.
  CLIFFLESS_DEVICE bool take_division_step() {
    int top = length_ - 1;
    while (top > 0 && x_[top] == y_[top]) --top;
    const bool lowers_x = x_[top] >= y_[top];
    Digit* large = lowers_x ? x_ : y_;
    const Digit* small = lowers_x ? y_ : x_;
    const int large_bits = bit_length(large, length_), small_bits = bit_length(small, length_);
    if (small_bits == 0) return false;
    Digit* to = lowers_x ? u_ : v_;
    const Digit* from = lowers_x ? v_ : u_;
    const int from_digits = (bit_length(from, cofactor_length_) + digit_bits - 1) / digit_bits;
    if (small_bits <= digit_bits) {
      Double rest = 0;
      for (int i = length_ - 1; i >= 0; --i) {
        rest = rest << digit_bits | large[i];
        large[i] = 0;
        const auto factor = static_cast<Digit>(rest / *small);
        rest -= Double{factor} * *small;
        if (factor != 0) add_cofactor(to, from, from_digits, factor, i);
      }
      *large = static_cast<Digit>(rest);
      return true;
    }

    // The quotient is at least ratio · 2^(large_bits − small_bits − 32).
    const auto top_bits = [](const Digit* x, int end) {
      return static_cast<std::uint64_t>(bits_below(x, end) >> (2 * digit_bits - 64));
    };
    const std::uint64_t ratio =
        top_bits(large, large_bits) / ((top_bits(small, small_bits) >> 32) + 1);
    const int offset = std::max(large_bits - small_bits - 1, 0) / digit_bits;
    const int scale = large_bits - small_bits - offset * digit_bits - 32;
    const Double scaled = scale < 0 ? ratio >> -scale : Double{ratio} << scale;
    const auto factor = static_cast<Digit>(std::clamp<Double>(scaled, 1, ~Digit{0}));

    Double borrow = 0;
    for (int i = offset; i < length_; ++i) {
      borrow += Double{factor} * small[i - offset];
      const auto taken = static_cast<Digit>(borrow);
      borrow = (borrow >> digit_bits) + (large[i] < taken ? 1 : 0);
      large[i] -= taken;
    }
    add_cofactor(to, from, from_digits, factor, offset);
    return true;
  }

  /// to += from · factor, `offset` digits up.
  CLIFFLESS_DEVICE void add_cofactor(Digit* to, const Digit* from, int digits, Digit factor,
                                     int offset) {
    Double sum = 0;
    for (int i = 0; i < digits || sum != 0; ++i) {
      sum += Double{factor} * (i < digits ? from[i] : 0) + to[offset + i];
      to[offset + i] = static_cast<Digit>(sum);
      sum >>= digit_bits;
      cofactor_length_ = std::max(cofactor_length_, offset + i + 1);
    }
  }

  Natural modulus_;
  int length_;
  int cofactor_length_ = 1;
  Digit *x_, *y_, *u_, *v_;
};

}  // namespace cliffless::modular
