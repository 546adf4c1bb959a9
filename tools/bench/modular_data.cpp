#include "bench/modular_data.hpp"

#include <algorithm>
#include <random>

#include "bench/alignment.hpp"

namespace cliffless::bench {
namespace {

using Place = ModularData::Place;

Place place_after(std::int64_t end, std::int64_t limbs, std::int64_t count) {
  return {next_multiple(end, operand_alignment / 4), limbs, count};
}

/// Cuts each number to `bits` bits, and sets or clears the highest of them.
void trim(numbers::Limbs& block, const Place& place, std::int64_t bits, bool sets_highest) {
  if (bits == 0) return;
  const std::uint32_t highest = 1U << (bits - 1) % 32;
  for (std::int64_t index = 0; index < place.count; ++index) {
    std::uint32_t& top = block[place.item(index) + place.limbs - 1];
    top = (top & (highest - 1)) | (sets_highest ? highest : 0);
  }
}

}  // namespace

ModularData::ModularData(const ModularCase& x)
    : base(place_after(0, x.limbs(), x.bases())),
      exponent(place_after(base.end(), x.exponent_limbs(), x.exponents())),
      modulus(place_after(exponent.end(), x.limbs(), x.shares_modulus ? 1 : x.batch)),
      status(place_after(modulus.end(), 2, 1)),
      result(place_after(status.end(), x.result_limbs(), x.batch)),
      block(result.end()) {
  std::generate_n(block.begin(), result.start, std::mt19937());
  trim(block, base, x.bits, false);
  trim(block, exponent, x.exponent_bits, true);
  trim(block, modulus, x.bits, true);
  for (std::int64_t index = 0; index < modulus.count; ++index) {
    std::uint32_t& lowest = block[modulus.item(index)];
    lowest = x.even ? lowest & ~1U : lowest | 1U;
  }
}

}  // namespace cliffless::bench
