// The arithmetic that factorisations need, alike for real and complex elements.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/complex.hpp"
#include "device/portable.hpp"

#ifdef __CUDACC__
#include "device/ptx/reciprocal.cuh"
#endif

namespace cliffless::linalg {

template <class T>
constexpr auto real_part(T x) {
  if constexpr (ComplexNumber<T>) {
    return x.re;
  } else {
    return x;
  }
}

template <class T>
using RealOf = decltype(real_part(T{}));

/// Applies a real function to each part.
template <class T, class Function>
CLIFFLESS_DEVICE T map_parts(T x, const Function& function) {
  if constexpr (ComplexNumber<T>) {
    return {function(x.re), function(x.im)};
  } else {
    return function(x);
  }
}

template <class T>
CLIFFLESS_DEVICE T not_a_number() {
  return map_parts(T(0), [](auto) { return std::numeric_limits<RealOf<T>>::quiet_NaN(); });
}

/// Unlike conjugated_if, this costs a product no instruction.
template <class T>
CLIFFLESS_DEVICE T conjugate(T x) {
  if constexpr (ComplexNumber<T>) x.im = -x.im;
  return x;
}

template <class T>
CLIFFLESS_DEVICE T scaled(T x, RealOf<T> factor) {
  return map_parts(x, [factor](auto part) { return part * factor; });
}

/// In an order that compiles to nothing but FMAs.
template <class T>
CLIFFLESS_DEVICE T minus_product(T sum, T x, T y) {
  if constexpr (ComplexNumber<T>) {
    return {sum.re - x.re * y.re + x.im * y.im, sum.im - x.re * y.im - x.im * y.re};
  } else {
    return sum - x * y;
  }
}

template <class T>
CLIFFLESS_DEVICE T plus_product(T sum, T x, T y) {
  return minus_product(sum, map_parts(x, [](auto part) { return -part; }), y);
}

template <class T>
CLIFFLESS_DEVICE RealOf<T> squared_magnitude(T x) {
  return real_part(x * conjugate(x));
}

/// |re| + |im|.
template <class T>
CLIFFLESS_DEVICE RealOf<T> sum_of_magnitudes(T x) {
  if constexpr (ComplexNumber<T>) {
    return std::abs(x.re) + std::abs(x.im);
  } else {
    return std::abs(x);
  }
}

template <class T>
CLIFFLESS_DEVICE bool is_finite(T x) {
  return scaled(x, 0) == T(0);
}

template <class T>
using BitsOf = std::conditional_t<sizeof(RealOf<T>) == 4, std::int32_t, std::int64_t>;

/// Orders elements by |re| + |im|, as LAPACK orders pivots, and puts NaN above them all.
template <class T>
CLIFFLESS_DEVICE BitsOf<T> magnitude_key(T x) {
  return std::bit_cast<BitsOf<T>>(ComplexNumber<T> ? sum_of_magnitudes(x) : real_part(x)) &
         std::numeric_limits<BitsOf<T>>::max();
}

/// The normal power of two that brings a magnitude nearest to [0.5, 1).
template <class Real>
CLIFFLESS_DEVICE Real normalising_scale(BitsOf<Real> key) {
  using Limits = std::numeric_limits<Real>;
  constexpr BitsOf<Real> one_step = BitsOf<Real>{1} << (Limits::digits - 1);
  constexpr BitsOf<Real> sum = (2 * Limits::max_exponent - 3) * one_step;
  const BitsOf<Real> opposite = sum - (key & -one_step);
  return std::bit_cast<Real>(opposite > 0 ? opposite : one_step);
}

/// Of a number that is neither subnormal nor huge. A GPU's division would branch for those.
template <class Real>
CLIFFLESS_DEVICE Real plain_reciprocal(Real x) {
#ifdef __CUDA_ARCH__
  const Real guess = cuda::ptx::approximate_reciprocal(x);
  Real error = std::fma(-x, guess, Real{1});
  if constexpr (sizeof x == 8) error = std::fma(error, error, error);
  const Real refined = std::fma(guess, error, guess);
  return refined == refined ? refined : guess;  // which is right for 0 and ∞
#else
  return 1 / x;
#endif
}

/// Of a positive number that is neither subnormal nor huge.
template <class Real>
CLIFFLESS_DEVICE Real plain_reciprocal_root(Real x) {
#ifdef __CUDA_ARCH__
  const Real guess = cuda::ptx::approximate_reciprocal_root(x);
  const Real error = std::fma(-x * guess, guess, Real{1});
  return std::fma(guess * error,
                  sizeof x == 8 ? std::fma(error, Real{0.375}, Real{0.5}) : Real{0.5}, guess);
#else
  return std::sqrt(x) * (1 / x);  // side by side
#endif
}

template <class Real>
struct Root {
  Real value, reciprocal;
};

/// The root of a subnormal is normal.
template <class Real>
CLIFFLESS_DEVICE Root<Real> root_and_reciprocal(Real square) {
  const Real root = std::sqrt(square);
  return {root, plain_reciprocal(root)};
}

/// Divides by one number at the cost of two products. A plain reciprocal would overflow for a
/// subnormal, and for a complex number far sooner.
template <class T>
class DivisionBy {
 public:
  DivisionBy() = default;

  CLIFFLESS_DEVICE explicit DivisionBy(T divisor)
      : scale_(normalising_scale<RealOf<T>>(magnitude_key(divisor))) {
    const T near_one = scaled(divisor, scale_);
    if constexpr (ComplexNumber<T>) {
      reciprocal_ = scaled(conjugate(near_one), plain_reciprocal(squared_magnitude(near_one)));
    } else {
      reciprocal_ = plain_reciprocal(near_one);
    }
  }

  CLIFFLESS_DEVICE T operator()(T x) const { return scaled(x, scale_) * reciprocal_; }

 private:
  RealOf<T> scale_ = 1;
  T reciprocal_ = 1;
};

/// Makes LU's multipliers from the elements below a pivot.
template <class T>
class Multipliers {
 public:
  /// A zero pivot leaves its zeros as they are.
  CLIFFLESS_DEVICE explicit Multipliers(T pivot) : pivot_(pivot == T(0) ? T(1) : pivot) {}

  /// The exact 1 has two equal rows cancel, so that their matrix is found to be singular.
  CLIFFLESS_DEVICE T operator()(T x) const {
    const T quotient = divide_(x);
    return x == pivot_ ? T(1) : quotient;
  }

 private:
  T pivot_;
  DivisionBy<T> divide_{pivot_};
};

}  // namespace cliffless::linalg
