#include "support/products.hpp"

#include <algorithm>

namespace cliffless::test {

bool ProductCase::is_signed() const {
  return exponents && std::ranges::any_of(*exponents, [](const Number& x) { return x < 0; });
}

std::optional<Number> ProductCase::expected(std::int64_t segment) const {
  const Number& modulus = moduli[segment % moduli.size()];
  Number product = 1 % modulus;
  for (std::int64_t term = offsets[segment]; term < offsets[segment + 1]; ++term) {
    const Number& value = values[term % values.size()];
    const auto power =
        exponents ? power_of(value, (*exponents)[term % exponents->size()], modulus) : value;
    if (!power) return std::nullopt;
    product = product * *power % modulus;
  }
  return product;
}

ProductCase awkward_product(Random& random, std::int64_t modulus_bits, std::int64_t exponent_bits,
                            const std::vector<std::int64_t>& lengths) {
  ProductCase x{.offsets = {0}};
  const std::size_t moduli = random.chance(0.5) ? 1 : lengths.size();
  while (x.moduli.size() < moduli)
    x.moduli.push_back(awkward_modulus(random, modulus_bits, Parity::any));
  if (exponent_bits > 0) x.exponents.emplace();
  const bool is_signed = random.chance(0.5);
  const std::int64_t value_bits = random.chance(0.2) ? 2 * modulus_bits : modulus_bits;
  for (const std::int64_t length : lengths) {
    const Number& modulus = x.moduli[x.segments() % moduli];
    // One zero, or enough factors in common, would hide every other term.
    const bool has_units = length > 3 || random.chance(0.5);
    for (std::int64_t term = 0; term < length; ++term) {
      Number value = awkward_operand(random, modulus, value_bits);
      while (has_units && gcd(value, modulus) != 1)
        value = random_number(random, random.uniform(1, value_bits));
      x.values.push_back(value);
      if (!x.exponents) continue;
      const Number exponent = awkward_number(
          random, random.chance(0.7) ? exponent_bits : random.uniform(0, exponent_bits));
      x.exponents->push_back(is_signed && random.chance(0.5) ? Number(-exponent) : exponent);
    }
    x.offsets.push_back(x.offsets.back() + length);
  }
  return x;
}

LimbRows::LimbRows(const std::vector<Number>& numbers, bool is_signed)
    : count(std::ssize(numbers)) {
  for (const Number& number : numbers) limbs = std::max(limbs, limbs_in(number, is_signed));
  data.resize(std::max<std::int64_t>(count, 1) * limbs);
  for (std::int64_t i = 0; i < count; ++i) put(numbers[i], &data[i * limbs], limbs);
}

}  // namespace cliffless::test
