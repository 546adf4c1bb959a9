// Modular arithmetic on batches of long unsigned integers.
#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "cliffless/cliffless.h"
#include "cliffless/context.hpp"
#include "cliffless/plan.hpp"

namespace cliffless {

/// In 32-bit limbs: 8,192 bits for a modulus, and 16,384 for every other number.
inline constexpr int max_modulus_limbs = CLIFFLESS_MAX_MODULUS_LIMBS;
inline constexpr int max_limbs = CLIFFLESS_MAX_LIMBS;

namespace detail {

template <class T>
concept Limb = std::unsigned_integral<T> &&
               (sizeof(T) == 4 || (sizeof(T) == 8 && std::endian::native == std::endian::little));

/// Saturates, so that the operation refuses what would have overflowed.
template <Limb T>
constexpr std::int64_t in_32_bit_limbs(std::int64_t limbs) {
  constexpr std::int64_t factor = sizeof(T) / 4;
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max() / factor;
  return std::clamp(limbs, -most, most) * factor;
}

}  // namespace detail

/// An unsigned integer, or a batch of them, in memory that the caller owns. T is the type of a
/// limb: const for numbers that are only read, or void where the type no longer matters.
template <class T>
class Integers {
 public:
  /// Adopts a view of the C ABI.
  explicit Integers(const cliffless_integers& raw) : raw_(raw) {}

  /// Converts as pointers do: to const, and to void.
  template <class U>
    requires std::is_convertible_v<U*, T*>
  Integers(const Integers<U>& other) : raw_(other.raw()) {}

  [[nodiscard]] const cliffless_integers& raw() const { return raw_; }

  /// `count` numbers that follow each other, from this view's first.
  [[nodiscard]] Integers batched(std::int64_t count) const {
    return Integers({raw_.data, count, raw_.limbs, raw_.limbs});
  }

  /// `count` numbers that start `stride` limbs of type T apart. A stride of 0 repeats one.
  [[nodiscard]] Integers batched(std::int64_t count, std::int64_t stride) const
    requires detail::Limb<T>
  {
    return Integers({raw_.data, count, raw_.limbs, detail::in_32_bit_limbs<T>(stride)});
  }

 private:
  cliffless_integers raw_;
};

/// One number of `limbs` limbs of 32 or 64 bits, the least significant first. As an input, it is
/// shared by all items.
template <detail::Limb T>
Integers<T> integers(T* data, std::int64_t limbs) {
  const std::int64_t width = detail::in_32_bit_limbs<T>(limbs);
  return Integers<T>({data, 1, width, width});
}

struct PowmodOptions {
  /// In the context's memory. It gets the index of the first item whose modulus is zero, or -1.
  std::int64_t* status = nullptr;
  /// Keeps branches and addresses independent of the exponents; docs/api.md says how far.
  bool secret_exponent = false;
};

struct MulmodOptions {
  std::int64_t* status = nullptr;  ///< as in PowmodOptions
};

namespace detail {

inline cliffless_powmod_options raw(const PowmodOptions& options) {
  return {sizeof(cliffless_powmod_options), options.status, options.secret_exponent ? 1 : 0};
}

inline cliffless_mulmod_options raw(const MulmodOptions& options) {
  return {sizeof(cliffless_mulmod_options), options.status};
}

}  // namespace detail

/// result = base^exponent mod modulus for every item of result, which may be the very same view as
/// an input that is not shared. On a GPU each operand may be in device or in host memory.
inline void powmod(const Context& context, const Integers<const void>& base,
                   const Integers<const void>& exponent, const Integers<const void>& modulus,
                   const Integers<void>& result, const PowmodOptions& options = {}) {
  const auto raw = detail::raw(options);
  detail::throw_if_failed(cliffless_powmod(context.raw(), &base.raw(), &exponent.raw(),
                                           &modulus.raw(), &result.raw(), &raw));
}

/// result = a·b mod modulus for every item of result, under the rules of powmod.
inline void mulmod(const Context& context, const Integers<const void>& a,
                   const Integers<const void>& b, const Integers<const void>& modulus,
                   const Integers<void>& result, const MulmodOptions& options = {}) {
  const auto raw = detail::raw(options);
  detail::throw_if_failed(
      cliffless_mulmod(context.raw(), &a.raw(), &b.raw(), &modulus.raw(), &result.raw(), &raw));
}

/// How powmod would serve these arguments. Runs nothing and reads no number.
inline Plan plan_powmod(const Context& context, const Integers<const void>& base,
                        const Integers<const void>& exponent, const Integers<const void>& modulus,
                        const Integers<void>& result, const PowmodOptions& options = {}) {
  const auto raw = detail::raw(options);
  return detail::plan_by(cliffless_plan_powmod, context.raw(), &base.raw(), &exponent.raw(),
                         &modulus.raw(), &result.raw(), &raw);
}

/// How mulmod would serve these arguments. Runs nothing and reads no number.
inline Plan plan_mulmod(const Context& context, const Integers<const void>& a,
                        const Integers<const void>& b, const Integers<const void>& modulus,
                        const Integers<void>& result, const MulmodOptions& options = {}) {
  const auto raw = detail::raw(options);
  return detail::plan_by(cliffless_plan_mulmod, context.raw(), &a.raw(), &b.raw(), &modulus.raw(),
                         &result.raw(), &raw);
}

}  // namespace cliffless
