// Modular arithmetic on batches of long unsigned integers.
#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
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
  /// In host or device memory. It gets the index of the first item that has no result, or -1. Such
  /// an item gets zero: its modulus is zero, or it needs an inverse that does not exist. Without a
  /// status, a call that has waited for its work throws for a missing inverse, when all is written.
  std::int64_t* status = nullptr;
  /// Keeps branches and addresses independent of the exponents; docs/modular.md says how far.
  bool secret_exponent = false;
  /// The exponents are in two's complement.
  bool signed_exponent = false;
};

/// Of addmod too.
struct MulmodOptions {
  std::int64_t* status = nullptr;  ///< as in PowmodOptions
};

struct InvmodOptions {
  std::int64_t* status = nullptr;  ///< as in PowmodOptions
};

struct ProdmodOptions {
  std::int64_t* status = nullptr;  ///< as in PowmodOptions, for segments
  std::optional<Integers<const void>> exponents = {};
  bool signed_exponent = false;
  /// Segment i has the terms from offsets[i] to before offsets[i + 1]. If null, all are as long.
  const std::int64_t* offsets = nullptr;
};

namespace detail {

inline cliffless_powmod_options raw(const PowmodOptions& options) {
  return {sizeof(cliffless_powmod_options), options.status, options.secret_exponent ? 1 : 0,
          options.signed_exponent ? 1 : 0};
}

inline cliffless_mulmod_options raw(const MulmodOptions& options) {
  return {sizeof(cliffless_mulmod_options), options.status};
}

inline cliffless_invmod_options raw(const InvmodOptions& options) {
  return {sizeof(cliffless_invmod_options), options.status};
}

inline cliffless_prodmod_options raw(const ProdmodOptions& options) {
  return {sizeof(cliffless_prodmod_options), options.status,
          options.exponents ? &options.exponents->raw() : nullptr, options.signed_exponent ? 1 : 0,
          options.offsets};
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

/// result = (a + b) mod modulus for every item of result, under the rules of powmod.
inline void addmod(const Context& context, const Integers<const void>& a,
                   const Integers<const void>& b, const Integers<const void>& modulus,
                   const Integers<void>& result, const MulmodOptions& options = {}) {
  const auto raw = detail::raw(options);
  detail::throw_if_failed(
      cliffless_addmod(context.raw(), &a.raw(), &b.raw(), &modulus.raw(), &result.raw(), &raw));
}

/// result = 1/value mod modulus for every item, under the rules of powmod.
inline void invmod(const Context& context, const Integers<const void>& value,
                   const Integers<const void>& modulus, const Integers<void>& result,
                   const InvmodOptions& options = {}) {
  const auto raw = detail::raw(options);
  detail::throw_if_failed(
      cliffless_invmod(context.raw(), &value.raw(), &modulus.raw(), &result.raw(), &raw));
}

/// Each result is the product of one segment of the terms value^exponent, mod its modulus. Without
/// offsets, either the values or the exponents may be those of one segment, which all then use. The
/// result lies apart from every input.
inline void prodmod(const Context& context, const Integers<const void>& values,
                    const Integers<const void>& modulus, const Integers<void>& result,
                    const ProdmodOptions& options = {}) {
  const auto raw = detail::raw(options);
  detail::throw_if_failed(
      cliffless_prodmod(context.raw(), &values.raw(), &modulus.raw(), &result.raw(), &raw));
}

/// result = 1 if the candidate passes the Baillie-PSW test, and 0 if it is not prime. A candidate
/// has the limits of a modulus, and may be zero. One limb is enough for a result.
inline void is_probable_prime(const Context& context, const Integers<const void>& candidate,
                              const Integers<void>& result) {
  detail::throw_if_failed(
      cliffless_is_probable_prime(context.raw(), &candidate.raw(), &result.raw()));
}

// How each would serve these arguments. They run nothing and read no number.

inline Plan plan_powmod(const Context& context, const Integers<const void>& base,
                        const Integers<const void>& exponent, const Integers<const void>& modulus,
                        const Integers<void>& result, const PowmodOptions& options = {}) {
  const auto raw = detail::raw(options);
  return detail::plan_by(cliffless_plan_powmod, context.raw(), &base.raw(), &exponent.raw(),
                         &modulus.raw(), &result.raw(), &raw);
}

inline Plan plan_mulmod(const Context& context, const Integers<const void>& a,
                        const Integers<const void>& b, const Integers<const void>& modulus,
                        const Integers<void>& result, const MulmodOptions& options = {}) {
  const auto raw = detail::raw(options);
  return detail::plan_by(cliffless_plan_mulmod, context.raw(), &a.raw(), &b.raw(), &modulus.raw(),
                         &result.raw(), &raw);
}

inline Plan plan_addmod(const Context& context, const Integers<const void>& a,
                        const Integers<const void>& b, const Integers<const void>& modulus,
                        const Integers<void>& result, const MulmodOptions& options = {}) {
  const auto raw = detail::raw(options);
  return detail::plan_by(cliffless_plan_addmod, context.raw(), &a.raw(), &b.raw(), &modulus.raw(),
                         &result.raw(), &raw);
}

inline Plan plan_invmod(const Context& context, const Integers<const void>& value,
                        const Integers<const void>& modulus, const Integers<void>& result,
                        const InvmodOptions& options = {}) {
  const auto raw = detail::raw(options);
  return detail::plan_by(cliffless_plan_invmod, context.raw(), &value.raw(), &modulus.raw(),
                         &result.raw(), &raw);
}

inline Plan plan_prodmod(const Context& context, const Integers<const void>& values,
                         const Integers<const void>& modulus, const Integers<void>& result,
                         const ProdmodOptions& options = {}) {
  const auto raw = detail::raw(options);
  return detail::plan_by(cliffless_plan_prodmod, context.raw(), &values.raw(), &modulus.raw(),
                         &result.raw(), &raw);
}

inline Plan plan_is_probable_prime(const Context& context, const Integers<const void>& candidate,
                                   const Integers<void>& result) {
  return detail::plan_by(cliffless_plan_is_probable_prime, context.raw(), &candidate.raw(),
                         &result.raw());
}

}  // namespace cliffless
