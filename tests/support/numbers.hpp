// Long integers for tests, in GMP. Nothing may print one with <<, which would need libgmpxx.
#pragma once

#include <gmpxx.h>

#include <cstdint>
#include <optional>
#include <utility>

#include "support/random.hpp"

namespace cliffless::test {

using Number = mpz_class;

inline Number power_of_two(std::int64_t exponent) { return Number(1) << exponent; }
inline Number all_ones(std::int64_t bits) { return power_of_two(bits) - 1; }

/// Of 32 bits. Zero has none.
int limbs_in(const Number& number, bool is_signed = false);

/// A negative number goes in two's complement.
void put(const Number& number, std::uint32_t* limbs, std::int64_t count);

/// Nothing if it takes an inverse that does not exist.
std::optional<Number> power_of(const Number& base, const Number& exponent, const Number& modulus);

/// A value and a greater modulus of at most `bits`, whose quotients in Euclid's algorithm are runs
/// of ones, or of any other size.
std::pair<Number, Number> coprime_pair(Random& random, std::int64_t bits);

// These have exactly `bits` bits.

Number random_number(Random& random, std::int64_t bits);

/// Random, or as likely one that carries run through: all ones, 2^k ± 1, long runs of equal bits.
Number awkward_number(Random& random, std::int64_t bits);

enum class Parity : std::uint8_t { odd, even, any };

/// An even one has a few trailing zeros, many, or nothing else. With one bit it is always 1.
Number awkward_modulus(Random& random, std::int64_t bits, Parity parity);

/// Of at most `bits` bits, and often next to 0 or to a multiple of the modulus.
Number awkward_operand(Random& random, const Number& modulus, std::int64_t bits);

}  // namespace cliffless::test
