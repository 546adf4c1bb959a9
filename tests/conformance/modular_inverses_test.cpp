// invmod, and the negative exponents that use it, agree with GMP.
#include "support/errors.hpp"
#include "support/modular_test.hpp"

namespace cliffless::test {
namespace {

using ModularInverses = ModularTest;

constexpr std::array inverting = {Operation::invmod, Operation::signed_powmod};

TEST_P(ModularInverses, EveryTinyItem) {
  for (const Operation operation : inverting) {
    ModularCase x{.operation = operation, .has_status = true};
    for (int modulus = 1; modulus <= 40; ++modulus) {
      for (int a = 0; a <= 45; ++a) x.pool.push_back({a, a % 7 - 4, modulus});
    }
    EXPECT_TRUE(conforms(device(), x));
  }
}

TEST_P(ModularInverses, EveryLengthOfModulus) {
  for (const int limbs : modulus_widths()) {
    for (const Operation operation : inverting) {
      ModularCase x{.operation = operation, .has_status = random.chance(0.7)};
      for (const int spare_bits : {0, 0, 0, 1, 2, 15, 30, 31})
        x.pool.push_back(awkward_item(random, operation, {32 * limbs - spare_bits, 33}));
      x.pool[0][a_argument] = awkward_number(random, random.uniform(1, 32 * max_limbs));
      ASSERT_TRUE(conforms(device(), x));
    }
  }
}

TEST_P(ModularInverses, AnyRunOfQuotients) {
  ModularCase x{.operation = Operation::invmod};
  for (std::int64_t drawn = 0; drawn < case_count(300); ++drawn) {
    const auto [value, modulus] =
        coprime_pair(random, random.log_uniform(2, 32 * max_modulus_limbs));
    x.pool.push_back({value, 0, modulus});
  }
  EXPECT_TRUE(conforms(device(), x));
}

TEST_P(ModularInverses, AnyLayout) {
  for (std::int64_t drawn = 0; drawn < case_count(100); ++drawn) {
    ModularCase x =
        awkward_case(random, inverting[drawn % 2], {random.log_uniform(2, 1100), 64}, 13);
    x.count = random.log_uniform(1, 3000) - 1;
    x.has_status = random.chance(0.7);
    if (random.chance(0.2)) x.pool[5][modulus_argument] = 0;
    for (NumberLayout& layout : x.layouts)
      layout = {.gap = static_cast<int>(random.uniform(0, 3)),
                .offset = static_cast<int>(random.uniform(0, 3))};
    if (random.chance(0.5)) {
      x.share(drawn / 2 % 8);
    } else {
      x.in_place =
          random.pick({a_argument, drawn % 2 == 0 ? a_argument : b_argument, modulus_argument});
    }
    ASSERT_TRUE(conforms(device(), x));
  }
}

TEST_P(ModularInverses, ASharedBaseKeepsItsTable) {
  ModularCase x = awkward_case(random, Operation::signed_powmod, {700, 63, Parity::odd}, 13);
  x.pool[0][a_argument] = 2;
  x.count = is_gpu() ? 50'000 : 50;
  x.share(1U << a_argument | 1U << modulus_argument);
  EXPECT_TRUE(conforms(device(), x));
  EXPECT_EQ(ModularTrial(device(), x).plan(context()).reason.find("a table") != std::string::npos,
            is_gpu());
}

TEST_P(ModularInverses, ASecretExponentMayBeNegative) {
  const std::array<std::int32_t, 3> exponents = {-3, 3, -1};
  std::array<std::uint32_t, 3> numbers = {13, 13, 5};
  const std::uint32_t ten = 10;
  const auto view = integers(numbers.data(), 1).batched(3);
  std::int64_t status = -1;
  powmod(context(), view,
         integers(reinterpret_cast<const std::uint32_t*>(exponents.data()), 1).batched(3),
         integers(&ten, 1), view,
         {.status = &status, .secret_exponent = true, .signed_exponent = true});
  EXPECT_EQ(numbers, (std::array<std::uint32_t, 3>{3, 7, 0}));
  EXPECT_EQ(status, 2);
}

TEST_P(ModularInverses, TheMostNegativeExponent) {
  for (const int bits : {32, 64, 96}) {
    const ModularCase x{
        .operation = Operation::signed_powmod,
        .pool = {{3, -power_of_two(bits - 1), 1'000'003}, {3, all_ones(bits - 1), 1'000'003}}};
    ASSERT_EQ(x.limbs(b_argument), bits / 32);
    EXPECT_TRUE(conforms(device(), x));
  }
}

/// Either back end takes it in parts.
TEST_P(ModularInverses, AFailureKeepsItsIndexInALongBatch) {
  constexpr std::int64_t count = 70'001, failing = 69'000;
  std::vector<std::uint32_t> bases(count * max_limbs), results(count);
  for (std::int64_t i = 0; i < count; ++i) bases[i * max_limbs] = i == failing ? 14 : 3;
  const std::uint32_t minus_one = ~0U, seven = 7;
  EXPECT_TRUE(is_refused("the number at index 69000 has no inverse", [&] {
    powmod(context(), integers(bases.data(), max_limbs).batched(count), integers(&minus_one, 1),
           integers(&seven, 1), integers(results.data(), 1).batched(count),
           {.signed_exponent = true});
  }));
  EXPECT_EQ(results[failing], 0U);
  EXPECT_EQ(std::ranges::count(results, 5U), count - 1);
}

CLIFFLESS_TEST_ON(ModularInverses, Device::cpu, Device::cuda);

}  // namespace
}  // namespace cliffless::test
