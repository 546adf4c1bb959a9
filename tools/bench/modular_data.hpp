#pragma once

#include <cstdint>
#include <span>

#include "bench/modular_case.hpp"
#include "cliffless/powmod.hpp"
#include "numbers/big_number.hpp"

namespace cliffless::bench {

/// A case's random inputs and then its results, as one block of ordinary host memory.
class ModularData {
 public:
  /// Where an operand lies in the block, or in a copy of it. All counts are in limbs.
  struct Place {
    std::int64_t start, limbs, count;

    [[nodiscard]] std::int64_t end() const { return start + limbs * count; }
    /// Counts around, since the numbers may be shared.
    [[nodiscard]] std::int64_t item(std::int64_t index) const {
      return start + index % count * limbs;
    }
    [[nodiscard]] auto view(std::uint32_t* block) const {
      return integers(block + start, limbs).batched(count);
    }
  };

  explicit ModularData(const ModularCase& x);

  [[nodiscard]] std::span<const std::uint32_t> at(const Place& place, std::int64_t index) const {
    return std::span(block).subspan(place.item(index), place.limbs);
  }

  Place base, exponent, modulus, status, result;
  numbers::Limbs block;
};

}  // namespace cliffless::bench
