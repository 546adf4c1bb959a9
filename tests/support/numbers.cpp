#include "support/numbers.hpp"

#include <algorithm>
#include <vector>

namespace cliffless::test {
namespace {

Number runs_of_equal_bits(Random& random, std::int64_t bits) {
  Number number = all_ones(bits);
  for (std::int64_t left = bits; (left -= random.log_uniform(1, bits)) > 0;)
    number ^= all_ones(left);
  return number;
}

}  // namespace

void put(const Number& number, std::uint32_t* limbs, std::int64_t count) {
  std::fill_n(limbs, count, 0);
  const Number bits = number < 0 ? number + power_of_two(32 * count) : number;
  if (count > 0) mpz_export(limbs, nullptr, -1, sizeof *limbs, 0, 0, bits.get_mpz_t());
}

std::optional<Number> power_of(const Number& base, const Number& exponent, const Number& modulus) {
  if (exponent < 0 && gcd(base, modulus) != 1) return std::nullopt;
  Number power;
  if (modulus > 1)
    mpz_powm(power.get_mpz_t(), base.get_mpz_t(), exponent.get_mpz_t(), modulus.get_mpz_t());
  return power;
}

std::pair<Number, Number> coprime_pair(Random& random, std::int64_t bits) {
  std::pair<Number, Number> pair = {1, 2};
  for (const double ones = random.pick({0.0, 0.5, 0.98, 1.0});;) {
    const Number quotient =
        random.chance(ones) ? 1 : awkward_number(random, random.log_uniform(1, 140));
    const Number next = quotient * pair.second + pair.first;
    if (next >= power_of_two(bits)) return pair;
    pair = {pair.second, next};
  }
}

int limbs_in(const Number& number, bool is_signed) {
  if (is_signed) return limbs_in(number < 0 ? Number(-2 * number - 1) : Number(2 * number));
  return number == 0 ? 0 : static_cast<int>((mpz_sizeinbase(number.get_mpz_t(), 2) + 31) / 32);
}

Number random_number(Random& random, std::int64_t bits) {
  if (bits == 0) return 0;
  std::vector<std::uint64_t> words((bits + 63) / 64);
  for (std::uint64_t& word : words) word = random.bits();
  Number number;
  mpz_import(number.get_mpz_t(), words.size(), -1, sizeof words[0], 0, 0, words.data());
  return (number & all_ones(bits)) | power_of_two(bits - 1);
}

Number awkward_number(Random& random, std::int64_t bits) {
  if (bits == 0 || random.chance(0.5)) return random_number(random, bits);
  switch (random.uniform(0, 4)) {
    case 0: return all_ones(bits);
    case 1: return power_of_two(bits - 1);
    case 2: return power_of_two(bits - 1) | 1;
    case 3: return all_ones(bits) - random_number(random, std::min<std::int64_t>(bits - 1, 8));
    default: return runs_of_equal_bits(random, bits);
  }
}

Number awkward_modulus(Random& random, std::int64_t bits, Parity parity) {
  const bool is_even = parity == Parity::even || (parity == Parity::any && random.chance(0.3));
  if (!is_even || bits == 1) return awkward_number(random, bits) | 1;
  const std::int64_t wanted = random.pick<std::int64_t>(
      {1, random.uniform(2, 5), random.uniform(31, 33), random.uniform(63, 65),
       random.uniform(1, bits), bits - random.uniform(1, 2)});
  const std::int64_t zeros = std::clamp<std::int64_t>(wanted, 1, bits - 1);
  return (awkward_number(random, bits - zeros) | 1) << zeros;
}

Number awkward_operand(Random& random, const Number& modulus, std::int64_t bits) {
  Number number = awkward_number(random, bits);
  switch (random.uniform(0, 11)) {
    case 0: number = random.uniform(0, 2); break;
    case 1: number = modulus + random.uniform(-1, 1); break;
    case 2: number = abs(number - number % modulus + random.uniform(-1, 1)); break;
    case 3: number = awkward_number(random, random.uniform(0, bits)); break;
    default: break;
  }
  return number & all_ones(bits);
}

}  // namespace cliffless::test
