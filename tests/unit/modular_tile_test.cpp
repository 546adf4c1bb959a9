// The tile kernel's arithmetic, run on the host and compared with GMP.
#include <gtest/gtest.h>

#include "modular/tile/batch.hpp"
#include "support/products.hpp"
#include "unit/host_rings.hpp"

namespace cliffless::modular {
namespace {

using test::LimbRows;
using test::Number;

/// The last tile is partial.
constexpr int items = lanes + 5;

testing::AssertionResult agrees(test::Random& random, const Number& modulus, int base_bits,
                                bool is_secret) {
  std::vector<Number> bases = {test::all_ones(base_bits)}, exponents = {7};
  while (bases.size() < items) {
    bases.push_back(test::awkward_operand(random, modulus, base_bits));
    exponents.push_back(test::awkward_number(random, random.uniform(0, is_secret ? 32 : 36)));
  }
  const LimbRows a(bases), b(exponents), n({modulus});
  const RowLayout layout{ceil_div(n.limbs, block_limbs)};
  std::vector<Limb> results(items * (n.limbs + 1), poison);
  std::vector<Limb> constants(TileConstants::count * layout.limbs(), poison);
  std::vector<Limb> slots(tile_slot_limbs(layout, widest_window, 1), poison);
  std::vector<Limb> memory(tile_memory_limbs(layout, 1), poison);
  const TileWork work{{.count = items,
                       .a = {a.data.data(), a.limbs, a.limbs},
                       .b = {b.data.data(), b.limbs, b.limbs},
                       .result = {results.data(), n.limbs + 1, n.limbs + 1},
                       .secret_exponent = is_secret},
                      {constants.data(), layout.limbs()},
                      slots.data(),
                      widest_window};

  ByWarp<64> group(false);
  const Natural odd{n.data.data(), n.limbs};
  group.ring.prepare(odd, odd.bit_length());
  work.constants.compute(group.ring, odd.limbs[0]);
  write_toeplitz_matrices(memory.data(), layout, odd,
                          {work.constants.negated_inverse(), layout.limbs()}, 0, 1);
  compute_tiles<HostWarp>(work, memory.data(), memory.data() + tile_memory_limbs(layout, 0), 0, 1);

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
  for (const int bits : {1, 33, 511, 512, 513, 1024, 1500, 2048}) {
    const Number modulus = test::awkward_modulus(random, bits, test::Parity::odd);
    ASSERT_TRUE(agrees(random, modulus, bits, false));
    if (bits <= 1024) {
      ASSERT_TRUE(agrees(random, test::random_number(random, bits) | 1, 3 * bits, true));
    }
  }
}

/// Here a reduction's result is nearest to R, and its carries run furthest.
TEST(Tiles, AgreeNextToTheLargestModulus) {
  test::Random random(6);
  for (const int bits : {512, 1024}) {
    const Number ones = test::all_ones(bits);
    for (const Number& modulus : {ones, Number(ones - 2), Number(ones / 2 + 2)})
      ASSERT_TRUE(agrees(random, modulus, bits, false));
  }
}

}  // namespace
}  // namespace cliffless::modular
