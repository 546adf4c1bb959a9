// Numbers that a test of primality could get wrong.
#pragma once

#include <vector>

#include "support/numbers.hpp"

namespace cliffless::test {

inline bool is_prime(const Number& n) { return mpz_probab_prime_p(n.get_mpz_t(), 30) > 0; }

inline Number prime_after(Number n) {
  mpz_nextprime(n.get_mpz_t(), n.get_mpz_t());
  return n;
}

/// Composites that pass the strong test to base 2. The last of the literals are the least that pass
/// it to each of the first 5, 6, 8, 11, 12 and 13 primes (Jaeschke; Sorenson and Webster).
inline std::vector<Number> strong_pseudoprimes() {
  std::vector<Number> all;
  for (const char* text :
       {"2047", "3277", "1194649", "12327121", "1373653", "25326001", "3215031751", "2152302898747",
        "3474749660383", "341550071728321", "3825123056546413051", "318665857834031151167461",
        "3317044064679887385961981"})
    all.emplace_back(text);
  // So does every composite Fermat number, and every composite 2^p − 1 for a prime p.
  for (const int bits : {32, 64, 128, 256, 1024, 2048}) all.emplace_back(power_of_two(bits) + 1);
  for (const int bits : {59, 67, 101, 257, 523, 1061, 1277, 2137}) all.push_back(all_ones(bits));
  return all;
}

/// Composites that pass the extra strong Lucas test (OEIS A217719).
inline std::vector<Number> lucas_pseudoprimes() {
  return {989, 3239, 5777, 10877, 27971, 29681, 30739, 31631, 39059, 72389, 73919, 75077};
}

/// Chernick's (6k + 1)(12k + 1)(18k + 1), for the next k at which all three are prime.
inline Number carmichael_number(Number k) {
  while (!is_prime(6 * k + 1) || !is_prime(12 * k + 1) || !is_prime(18 * k + 1)) ++k;
  return (6 * k + 1) * (12 * k + 1) * (18 * k + 1);
}

}  // namespace cliffless::test
