// Vector operations that are written once for all instruction sets.
//
// Kernels are templates on a struct S, which each instruction set defines for float and double:
//   Real, Vector, lanes       a vector of `lanes` numbers
//   registers                 how many such vectors the processor holds
//   Mask, first(count)        selects the first 0..lanes lanes
//   load(from[, mask])        touch only the selected elements, and convert half types;
//   store(to, vector[, mask])   a lane that is not loaded is zero
//   multiply_add(x, y, z)
//   Indices, select(x, y, i)  optional: lane l becomes lane i[l] of x and y laid end to end
//   Narrower                  optional: a struct with half the lanes and only masked access
//   stream_line(to, from)     optional: copies a cache line to memory, past the cache;
//   fence()                     such copies are ordered before later stores only by this
#pragma once

#include <cstdint>
#include <cstring>
#include <utility>

namespace cliffless::cpu {

template <class S>
[[gnu::always_inline]] inline S::Vector splat(typename S::Real value) {
  return value - typename S::Vector{};  // unlike a sum, keeps -0 and so needs no instruction
}

/// The first `count` lanes, for any count.
template <class S>
[[gnu::always_inline]] inline S::Mask at_most(std::int64_t count) {
  const std::int64_t capped = count < S::lanes ? count : S::lanes;
  return S::first(capped < 0 ? 0 : static_cast<int>(capped));
}

/// Lane l of the result is lane Source(l) of x and y laid end to end.
template <class S, auto Source, int... Lane>
[[gnu::always_inline]] inline S::Vector rearrange(typename S::Vector x, typename S::Vector y,
                                                  std::integer_sequence<int, Lane...> /*lanes*/) {
#ifdef __clang__
  return __builtin_shufflevector(x, y, Source(Lane)...);
#else
  return __builtin_shuffle(x, y, decltype(x < y){Source(Lane)...});
#endif
}

/// The lower (0) or upper (1) half of x0 y0 x1 y1 ...
template <class S, int Half>
[[gnu::always_inline]] inline S::Vector zip(typename S::Vector x, typename S::Vector y) {
  constexpr auto source = [](int lane) {
    return (Half * S::lanes + lane) / 2 + lane % 2 * S::lanes;
  };
  return rearrange<S, source>(x, y, std::make_integer_sequence<int, S::lanes>{});
}

/// Brings lane First to the front.
template <class S, int First>
[[gnu::always_inline]] inline S::Vector rotate_down(typename S::Vector x) {
  constexpr auto source = [](int lane) { return (lane + First) % S::lanes; };
  return rearrange<S, source>(x, x, std::make_integer_sequence<int, S::lanes>{});
}

/// x0+x1 x2+x3 ... y0+y1 y2+y3 ...
template <class S>
[[gnu::always_inline]] inline S::Vector add_pairs(typename S::Vector x, typename S::Vector y) {
  constexpr auto even = [](int lane) { return 2 * lane; };
  constexpr auto odd = [](int lane) { return 2 * lane + 1; };
  constexpr std::make_integer_sequence<int, S::lanes> lanes;
  return rearrange<S, even>(x, y, lanes) + rearrange<S, odd>(x, y, lanes);
}

/// Rounds as BFloat16 does, and leaves the bits in the lower half of each word.
template <class Words, class Vector>
[[gnu::always_inline]] inline Words round_to_bfloat16(Vector values) {
  const auto words = reinterpret_cast<Words>(values);
  const auto is_nan = values != values;  // NOLINT(misc-redundant-expression)
  return (is_nan ? words | 0x400000U : words + 0x7fffU + (words >> 16 & 1U)) >> 16;
}

/// Copies `count` elements, from 0 to Piece · 2 - 1, in pieces of constant size.
template <int Piece, class T>
[[gnu::always_inline]] inline void copy_few(T* to, const T* from, int count) {
  const int taken = count & Piece;
  if (taken != 0) std::memcpy(to, from, Piece * sizeof(T));
  if constexpr (Piece > 1) copy_few<Piece / 2>(to + taken, from + taken, count);
}

}  // namespace cliffless::cpu
