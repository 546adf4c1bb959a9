// The GPU's inverses, products and tests of primality, run on the host and compared with GMP.
#include <gtest/gtest.h>

#include "modular/euclid.hpp"
#include "modular/jobs.hpp"
#include "modular/steps.hpp"
#include "support/primes.hpp"
#include "support/products.hpp"
#include "unit/host_rings.hpp"

namespace cliffless::modular {
namespace {

using test::LimbRows;
using test::Number;

ModularInput input_of(const LimbRows& rows) {
  return {rows.data.data(), rows.limbs, rows.count == 1 ? 0 : rows.limbs};
}

template <class Digit>
testing::AssertionResult inverts(const Number& value, const Number& modulus) {
  const LimbRows a({value}), n({modulus});
  std::vector<Digit> memory(Euclid<Digit>::memory_digits(a.limbs, n.limbs), poison);
  std::vector<Limb> result(n.limbs + 1, poison);
  const bool exists =
      Euclid<Digit>(memory.data(), natural_at(input_of(a), 0), natural_at(input_of(n), 0))
          .invert(result.data(), n.limbs + 1);
  const auto expected = test::power_of(value, -1, modulus);
  if (exists == expected.has_value() && result == limbs_of(expected.value_or(0), n.limbs + 1))
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "0x" << value.get_str(16) << " modulo 0x" << modulus.get_str(16);
}

TEST(Euclid, AgreesWithEitherDigit) {
  test::Random random(1);
  for (int trial = 0; trial < 20'000; ++trial) {
    const std::int64_t bits = random.log_uniform(2, 1000);
    auto [value, modulus] = test::coprime_pair(random, bits);
    if (trial % 2 == 0) {
      modulus = test::awkward_modulus(random, bits, test::Parity::any);
      value = test::awkward_operand(random, modulus, random.uniform(1, 2 * bits));
    }
    ASSERT_TRUE(inverts<std::uint32_t>(value, modulus));
    ASSERT_TRUE(inverts<std::uint64_t>(value, modulus));
  }
}

TEST(TrialDivision, FindsJacobisSymbol) {
  test::Random random(2);
  for (int trial = 0; trial < 5000; ++trial) {
    const Number n = test::awkward_modulus(random, random.uniform(2, 200), test::Parity::odd);
    const auto a = static_cast<Limb>(random.log_uniform(1, 1 << 30));
    const LimbRows rows({n});
    ASSERT_EQ(jacobi_symbol(a, natural_at(input_of(rows), 0)), mpz_ui_kronecker(a, n.get_mpz_t()));
  }
}

template <class ThreadGroup>
class Jobs : public testing::Test {
 protected:
  static constexpr int bits = decltype(ThreadGroup::ring)::limbs * limb_bits;

  /// The strong test's verdict, and the Lucas test's.
  static std::pair<bool, bool> verdicts_on(const Number& candidate) {
    ThreadGroup group(false);
    const LimbRows rows({candidate});
    const Natural n = natural_at(input_of(rows), 0);
    group.ring.prepare(n, n.bit_length());
    return {is_strong_probable_prime_to_base_2(group.ring, n),
            is_lucas_probable_prime(group.ring, n)};
  }
};

using Groups = testing::Types<ByThread<6>, ByWarp<16>>;
TYPED_TEST_SUITE(Jobs, Groups);

TYPED_TEST(Jobs, EachTestCatchesTheOthersPseudoprimes) {
  for (const Number& n : test::strong_pseudoprimes()) {
    if (n < test::power_of_two(150)) {
      EXPECT_EQ(this->verdicts_on(n), std::pair(true, false)) << n.get_str();
    }
  }
  for (const Number& n : test::lucas_pseudoprimes())
    EXPECT_EQ(this->verdicts_on(n), std::pair(false, true)) << n.get_str();
  test::Random random(3);
  for (const int length : {17, 32, 33, 64, 127, this->bits - 1})
    EXPECT_EQ(this->verdicts_on(test::prime_after(test::awkward_number(random, length))),
              std::pair(true, true));
  EXPECT_EQ(this->verdicts_on(test::all_ones(127)), std::pair(true, true));
}

/// As many pieces side by side as on a GPU, and offsets whose longest segment is not known.
TYPED_TEST(Jobs, MultipliesInRounds) {
  test::Random random(4);
  for (int trial = 0; trial < 8; ++trial) {
    test::ProductCase x =
        test::awkward_product(random, this->bits - trial, trial % 2 * 6, {0, 70, 1, 0, 35});
    if (x.exponents) {
      for (Number& exponent : *x.exponents) exponent = abs(exponent);
    }
    const LimbRows values(x.values), exponents(x.exponents.value_or(x.values)), moduli(x.moduli);
    std::vector<Limb> results(x.segments() * moduli.limbs, poison);
    const ModularProblem problem{
        .operation = ModularOperation::prodmod,
        .count = x.segments(),
        .a = input_of(values),
        .b = input_of(exponents),
        .modulus = input_of(moduli),
        .result = {results.data(), moduli.limbs, moduli.limbs},
        .terms = {.segments = {x.segments(), values.count, x.offsets.data()},
                  .longest = values.count,
                  .has_exponents = x.exponents.has_value()}};
    const Steps steps(problem, {trial < 4 ? 2 : 1000, x.segments()});
    std::vector<Limb> scratch(steps.scratch_bytes() / sizeof(Limb), poison);
    TypeParam group(false);
    for (const ModularProblem& step : steps.of(problem, scratch.data()))
      compute_pieces(group.ring, step, widest_window, {0, static_cast<unsigned>(step.count), 1},
                     [](std::int64_t) { ADD_FAILURE(); });
    for (std::int64_t i = 0; i < x.segments(); ++i) {
      ASSERT_EQ(std::vector(problem.result.item(i), problem.result.item(i + 1)),
                limbs_of(x.expected(i).value_or(-1), moduli.limbs));
    }
  }
}

}  // namespace
}  // namespace cliffless::modular
