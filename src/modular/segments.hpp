// Which terms of a prodmod belong to which result, and how long segments are cut into pieces.
//
// The pieces' products are the terms of a next round, with the same segments. Offsets may lie in
// device memory, so each round's follow from the caller's by a formula: a piece ends where its
// segment does, or at a multiple of the chunk, and its number is its segment's plus its chunk's.
#pragma once

#include <algorithm>
#include <cstdint>

#include "support/arithmetic.hpp"

namespace cliffless::modular {

/// The chunk of every round but the first.
inline constexpr std::int64_t later_chunk = 32;
/// The digits of a piece's terms then add up within 32 bits.
inline constexpr std::int64_t longest_chunk = 1 << 24;

struct Segments {
  std::int64_t count = 0;
  std::int64_t terms = 0;
  /// One more than the segments, or null if they are equally long.
  const std::int64_t* offsets = nullptr;

  // The rounds that have gone before, if there are offsets.
  int rounds = 0;
  std::int64_t first_terms = terms;
  std::int64_t first_chunk = 0;

  /// Within the terms, whatever the offsets are.
  [[nodiscard]] constexpr std::int64_t begin(std::int64_t segment) const {
    if (offsets == nullptr) return terms / count * segment;
    std::int64_t first = std::clamp<std::int64_t>(offsets[segment], 0, first_terms);
    for (int round = 0; round < rounds; ++round)
      first = segment + (round == 0 ? first / first_chunk : first / later_chunk);
    return first;
  }

  [[nodiscard]] constexpr bool is_in_order(std::int64_t segment) const {
    return offsets == nullptr ||
           (offsets[segment] >= 0 && offsets[segment] <= offsets[segment + 1] &&
            offsets[segment + 1] <= first_terms);
  }

  /// Those of the next round.
  [[nodiscard]] constexpr Segments cut(std::int64_t chunk) const {
    if (offsets == nullptr) return {count, count * ceil_div(terms / count, chunk)};
    return {count,      count + terms / chunk, offsets,
            rounds + 1, first_terms,           rounds == 0 ? chunk : first_chunk};
  }
};

/// It reads all the offsets.
constexpr std::int64_t longest_of(const Segments& segments) {
  std::int64_t longest = 0;
  for (std::int64_t i = 0; i < (segments.offsets != nullptr ? segments.count : 1); ++i)
    longest = std::max(longest, segments.begin(i + 1) - segments.begin(i));
  return longest;
}

struct Piece {
  std::int64_t segment;  ///< or −1 if no piece has this number
  std::int64_t first = 0, end = 0;
};

/// With a chunk of 0, a piece is a whole segment.
constexpr Piece piece_at(const Segments& segments, std::int64_t chunk, std::int64_t number) {
  if (chunk == 0) return {number, segments.begin(number), segments.begin(number + 1)};
  const Segments next = segments.cut(chunk);
  std::int64_t segment = 0, first = 0;
  if (segments.offsets == nullptr) {
    segment = number / next.begin(1);
    first = segments.begin(segment) + number % next.begin(1) * chunk;
  } else {
    if (number < next.begin(0) || number >= next.begin(next.count)) return {-1};
    for (std::int64_t after = next.count; after - segment > 1;) {
      const std::int64_t middle = (segment + after) / 2;
      if (next.begin(middle) <= number) {
        segment = middle;
      } else {
        after = middle;
      }
    }
    first = (number - segment) * chunk;
  }
  return {segment, std::max(first, segments.begin(segment)),
          std::min(first + chunk, segments.begin(segment + 1))};
}

}  // namespace cliffless::modular
