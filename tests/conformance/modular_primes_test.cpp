// is_probable_prime agrees with GMP.
#include "support/modular_test.hpp"
#include "support/primes.hpp"

namespace cliffless::test {
namespace {

class ModularPrimes : public ModularTest {
 protected:
  static ModularCase case_of(const std::vector<Number>& candidates, int least_limbs = 1) {
    ModularCase x{.operation = Operation::is_probable_prime};
    for (const Number& candidate : candidates) x.pool.push_back({0, 0, candidate});
    x.layouts[modulus_argument].least_limbs = least_limbs;
    return x;
  }
};

TEST_P(ModularPrimes, EverySmallNumber) {
  std::vector<Number> all(150'000);
  std::iota(all.begin(), all.end(), 0);
  EXPECT_TRUE(conforms(device(), case_of(all)));
  EXPECT_TRUE(conforms(device(), case_of({all.begin(), all.begin() + 400}, 20)));
}

TEST_P(ModularPrimes, NextToEachPowerOfTwo) {
  for (const int bits : some_of<int>({31, 32, 63, 64, 96, 128, 160, 256, 384, 512})) {
    std::vector<Number> below;
    for (int distance = 1; distance < 1200; ++distance)
      below.emplace_back(power_of_two(bits) - distance);
    ASSERT_TRUE(conforms(device(), case_of(below)));
  }
}

TEST_P(ModularPrimes, StrongPseudoprimesAreComposite) {
  for (const Number& n : strong_pseudoprimes()) {
    ASSERT_FALSE(is_prime(n));
    for (const int least_limbs : {1, 5, 17})
      ASSERT_TRUE(conforms(device(), case_of({n}, least_limbs)));
  }
}

TEST_P(ModularPrimes, CarmichaelNumbersAreComposite) {
  for (const int bits : {1, 8, 17, 30, 48, 80}) {
    std::vector<Number> all = lucas_pseudoprimes();
    for (int drawn = 0; drawn < 6; ++drawn)
      all.push_back(carmichael_number(random_number(random, bits)));
    ASSERT_TRUE(conforms(device(), case_of(all)));
  }
}

TEST_P(ModularPrimes, PrimesAndTheirProducts) {
  for (const int bits : some_of<int>({20, 32, 60, 64, 100, 190, 256, 500, 512, 700})) {
    const Number p = prime_after(awkward_number(random, bits)), q = prime_after(p);
    ASSERT_TRUE(conforms(device(), case_of({p, q, p + 1})));
    ASSERT_TRUE(conforms(device(), case_of({p * p, p * q, p})));
  }
}

/// One less, or one more, is nearly a power of two. Or all small numbers are squares modulo it.
TEST_P(ModularPrimes, PrimesOfSpecialForms) {
  std::vector<Number> all = {Number::primorial(379) + 1, Number::factorial(154) + 1,
                             Number::factorial(166) - 1};
  for (const int bits : {61, 127, 521, 1279, 2203, 4423}) all.push_back(all_ones(bits));
  for (const int bits : {30, 189, 534, 2208}) all.emplace_back(3 * power_of_two(bits) + 1);
  for (const Number& n : some_of(all)) {
    ASSERT_TRUE(is_prime(n));
    ASSERT_TRUE(conforms(device(), case_of({n, n + 2})));
  }
}

TEST_P(ModularPrimes, EveryWidthOfRow) {
  const std::vector<Number> candidates = {all_ones(31), Number("3215031751"), 0, 1, 2, 65521};
  for (const int limbs : modulus_widths())
    ASSERT_TRUE(conforms(device(), case_of(candidates, limbs)));
}

TEST_P(ModularPrimes, LongBatches) {
  for (const int bits : {32, 64, 128, 250, 512}) {
    std::vector<Number> candidates(1009);
    for (Number& n : candidates) n = random_number(random, bits) | 1;
    ModularCase x = case_of(candidates);
    x.count = (is_gpu() ? 3'500'000 : 70'000) * std::int64_t{32} * 32 / bits / bits;
    if (bits == 64) x.in_place = modulus_argument;
    x.layouts[result_argument].gap = 1;
    ASSERT_TRUE(conforms(device(), x));
  }
}

CLIFFLESS_TEST_ON(ModularPrimes, Device::cpu, Device::cuda);

}  // namespace
}  // namespace cliffless::test
