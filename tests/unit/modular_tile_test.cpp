// The tile kernel's arithmetic, run on the host and compared with GMP.
#include <gtest/gtest.h>

#include <span>

#include "modular/tile/batch.hpp"
#include "support/products.hpp"
#include "unit/host_rings.hpp"

namespace cliffless::modular {
namespace {

using test::LimbRows;
using test::Number;

/// The last tile is partial.
constexpr int items = lanes + 5;

template <int limbs>
testing::AssertionResult agrees(test::Random& random, const Number& modulus, int base_bits,
                                bool is_secret) {
  std::vector<Number> bases = {test::all_ones(base_bits)}, exponents = {7};
  while (bases.size() < items) {
    bases.push_back(test::awkward_operand(random, modulus, base_bits));
    exponents.push_back(test::awkward_number(random, random.uniform(0, is_secret ? 32 : 36)));
  }
  const LimbRows a(bases), b(exponents), n({modulus});
  const RowLayout layout{limbs / block_limbs};
  std::vector<Limb> results(items * (n.limbs + 1), poison);
  std::vector<Limb> constants(TileConstants{nullptr, limbs}.count() * limbs, poison);
  std::vector<Limb> slots(tile_slot_limbs(layout, widest_window, 1), poison);
  std::vector<Limb> memory(tile_memory_limbs(layout, 1), poison);
  const TileWork work{{.count = items,
                       .a = {a.data.data(), a.limbs, a.limbs},
                       .b = {b.data.data(), b.limbs, b.limbs},
                       .modulus = {n.data.data(), n.limbs},
                       .result = {results.data(), n.limbs + 1, n.limbs + 1},
                       .secret_exponent = is_secret},
                      {constants.data(), layout.limbs()},
                      slots.data(),
                      widest_window};

  ByWarp<limbs> group(false);
  const Natural odd{n.data.data(), n.limbs};
  group.ring.prepare(odd, odd.bit_length());
  for (int i = 0; i < work.constants.count(); ++i) work.constants.compute(group.ring, i);
  for (int i = 0; i < ReductionMatrix::limbs(layout); ++i)
    memory[i] = ReductionMatrix::limb_at(i, layout, constants.data());
  compute_tiles<HostWarp, limbs / block_limbs>(work, memory.data(),
                                               memory.data() + tile_memory_limbs(layout, 0), 0, 1);

  for (int i = 0; i < items; ++i) {
    const Number expected = test::power_of(bases[i], exponents[i], modulus).value_or(-1);
    if (!std::ranges::equal(std::span(work.problem.result.item(i), n.limbs + 1),
                            limbs_of(expected, n.limbs + 1)))
      return testing::AssertionFailure() << "item " << i << " modulo 0x" << modulus.get_str(16);
  }
  return testing::AssertionSuccess();
}

TEST(Tiles, AgreeOnAwkwardNumbers) {
  test::Random random(5);
  for (const int bits : {1, 33, 511, 512}) {
    ASSERT_TRUE(
        agrees<16>(random, test::awkward_modulus(random, bits, test::Parity::odd), bits, false));
    ASSERT_TRUE(agrees<16>(random, test::random_number(random, bits) | 1, 1700, true));
  }
  for (const int bits : {513, 2047, 2048})
    ASSERT_TRUE(
        agrees<64>(random, test::awkward_modulus(random, bits, test::Parity::odd), bits, false));
}

/// Here a reduction's result is nearest to R, and its carries run furthest.
TEST(Tiles, AgreeNextToTheLargestModulus) {
  test::Random random(6);
  const Number ones = test::all_ones(1024);
  for (const Number& modulus :
       {ones, Number(ones - 2), Number(ones / 2 + 2), Number(ones - test::power_of_two(1009))})
    ASSERT_TRUE(agrees<32>(random, modulus, 1024, false));
}

/// The quotient that clears the last limb is nearly 2³², which chance would seldom give.
TEST(Tiles, AReductionMayOverflow) {
  constexpr int limbs = 16;
  const RowLayout layout{1};
  const Number radix = test::power_of_two(32 * limbs), modulus = radix - 1;
  std::vector<Limb> constants, memory(tile_memory_limbs(layout, 1));
  for (int k = 0; k <= 4 * limbs; ++k)  // R is congruent to 1
    std::ranges::copy(limbs_of(k < 4 * limbs ? test::power_of_two(8 * k) : modulus, limbs),
                      std::back_inserter(constants));
  for (int i = 0; i < ReductionMatrix::limbs(layout); ++i)
    memory[i] = ReductionMatrix::limb_at(i, layout, constants.data());
  Limb* rows = memory.data() + tile_memory_limbs(layout, 0);
  const Number low = radix - test::power_of_two(32), high = radix - 1;
  test::put(low, rows + layout.low(), limbs);
  test::put(high, rows + RowLayout::high, limbs);
  TileReduction<HostWarp, 1>(rows, memory.data(), 1).run();
  const Number sum = (low + high + test::all_ones(32) * modulus) >> 32;
  ASSERT_TRUE(sum >= radix);
  EXPECT_EQ(std::vector(rows + RowLayout::high, rows + layout.low()),
            limbs_of(sum - modulus, limbs));
}

}  // namespace
}  // namespace cliffless::modular
