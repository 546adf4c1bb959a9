// Long exponents and long batches: too slow for a sanitizer that watches every access.
#include "support/modular_test.hpp"

namespace cliffless::test {
namespace {

using ModularLarge = ModularTest;

TEST_P(ModularLarge, FullLengthExponents) {
  for (const int bits :
       some_of<int>({64, 256, 512, 513, 971, 1024, 1025, 1536, 2048, 2049, 3072, 4096})) {
    for (const Operation operation : {Operation::powmod, Operation::secret_powmod}) {
      ModularCase x = awkward_case(random, operation, {bits, bits}, bits > 2048 ? 2 : 5);
      x.pool[0] = {random_number(random, bits), random_number(random, bits),
                   random_number(random, bits) | 1};
      ASSERT_TRUE(conforms(device(), x));
      x.share(1U << modulus_argument | random.uniform(0, 1) << a_argument);
      ASSERT_TRUE(conforms(device(), x));
    }
  }
}

TEST_P(ModularLarge, TheLongestExponents) {
  for (const int bits : some_of<int>({1, 31, 64, 200, 1024})) {
    for (const Operation operation : {Operation::powmod, Operation::secret_powmod}) {
      ModularCase x = awkward_case(random, operation, {bits, 32 * max_limbs}, 5);
      x.pool[0][b_argument] = all_ones(32 * max_limbs);
      x.pool[1][b_argument] = power_of_two(32 * max_limbs - 1);
      x.share(random.pick({0U, 1U << a_argument | 1U << modulus_argument}));
      ASSERT_TRUE(conforms(device(), x));
    }
  }
}

TEST_P(ModularLarge, EverythingAtItsLimit) {
  ModularCase x;
  for (const int zeros : {0, 100}) {
    x.pool.push_back({random_number(random, 32 * max_limbs), random_number(random, 32 * max_limbs),
                      (random_number(random, 32 * max_modulus_limbs - zeros) | 1) << zeros});
  }
  EXPECT_TRUE(conforms(device(), x));
}

/// A GPU chooses its kernel by the width, the batch and what is shared.
TEST_P(ModularLarge, BatchesOfEverySize) {
  for (const std::int64_t count :
       some_of<std::int64_t>({1, 2, 31, 33, 257, 1000, 4099, 17'000, 70'001})) {
    for (const int limbs : {1, 4, 8, 16, 17, 24, 32, 33, 48, 64, 65, 96, 128, 129, 192, 256}) {
      if (is_gpu() ? count * limbs > 5'000'000 : count * (limbs + 8) * (limbs + 8) > 1'500'000)
        continue;
      for (const unsigned shared :
           {0U, 1U << modulus_argument, 1U << modulus_argument | 1U << a_argument}) {
        const Operation operation = random.chance(0.5) ? Operation::powmod : any_operation();
        const ItemSizes sizes{32 * limbs - random.pick({0, 0, 5}), is_gpu() ? 70 : 12,
                              random.pick({Parity::odd, Parity::any})};
        ModularCase x = awkward_case(random, operation, sizes, is_gpu() ? 37 : 7);
        x.count = count;
        x.share(shared);
        if (count * limbs < 300'000) {
          ASSERT_TRUE(conforms(device(), x));
        } else {  // in one memory only, since laying it out takes longer than the call
          ASSERT_TRUE(ModularTrial(device(), x).passes(context(), expected_results(x)))
              << '\n'
              << x.describe();
        }
      }
    }
  }
}

TEST_P(ModularLarge, RandomBatches) {
  for (std::int64_t drawn = 0; drawn < case_count(is_gpu() ? 60 : 10); ++drawn) {
    const std::int64_t bits = random.log_uniform(1, 32 * max_modulus_limbs);
    ModularCase x = awkward_case(random, any_operation(), {bits, random.log_uniform(1, 200)}, 13);
    x.count = random.log_uniform(100, is_gpu() ? 40'000 : 200);
    x.share(random.uniform(0, 7));
    ASSERT_TRUE(conforms(device(), x));
  }
}

TEST_P(ModularLarge, BatchesLongerThanAChunk) {
  for (const Operation operation : {Operation::powmod, Operation::mulmod}) {
    ModularCase x = awkward_case(random, operation, {100, 8}, 1009);
    x.count = 300'000;
    x.has_status = true;
    x.share(1U << modulus_argument);
    ASSERT_TRUE(conforms(device(), x));
    if (!is_gpu()) continue;
    x.count = 1'200'000;
    x.share(0);
    x.in_place = a_argument;
    x.layouts[a_argument].gap = x.layouts[modulus_argument].gap = 1;
    ASSERT_TRUE(conforms(device(), x));
  }
}

TEST_P(ModularLarge, AZeroModulusInALateChunk) {
  ModularCase x{.has_status = true};
  for (int index = 0; index < 300'000; ++index) x.pool.push_back({index, 3, index + 7});
  x.pool[290'001][modulus_argument] = x.pool.back()[modulus_argument] = 0;
  EXPECT_TRUE(conforms(device(), x));
  // With only the moduli on the device, the index must count from the batch's start.
  const ModularTrial streamed(device(), x, all_on_host & ~(1U << modulus_argument));
  EXPECT_TRUE(streamed.passes(context(), expected_results(x)));
}

CLIFFLESS_TEST_ON(ModularLarge, Device::cpu, Device::cuda);

}  // namespace
}  // namespace cliffless::test
