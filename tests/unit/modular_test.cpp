// The GPU's modular arithmetic, run on the host and compared with GMP.
#include <gtest/gtest.h>

#include <vector>

#include "modular/batch.hpp"
#include "support/modular_case.hpp"
#include "unit/host_rings.hpp"

namespace cliffless::modular {
namespace {

using test::Number;
using test::Operation;

/// A `table_window` of 0 is no table.
template <class ThreadGroup>
testing::AssertionResult agrees(Operation operation, const test::ModularItem& item,
                                int table_window = 0) {
  std::array<std::vector<Limb>, 3> inputs;
  for (int i = 0; i < 3; ++i) inputs[i] = limbs_of(item[i], test::limbs_in(item[i]));
  const auto input = [&](int i) {
    return ModularInput{inputs[i].data(), static_cast<int>(inputs[i].size())};
  };
  std::vector<Limb> result(inputs[2].size() + 33, poison);
  constexpr std::array operations = {ModularOperation::powmod, ModularOperation::powmod,
                                     ModularOperation::mulmod, ModularOperation::addmod};
  Work work{.problem = {.operation = operations[static_cast<int>(operation)],
                        .count = 1,
                        .a = input(0),
                        .b = input(1),
                        .modulus = input(2),
                        .result = {result.data(), static_cast<int>(result.size())},
                        .secret_exponent = operation == Operation::secret_powmod},
            .items = 1,
            .widest_window = widest_window};
  ThreadGroup group(work.problem.secret_exponent);
  const auto compute = [&] {
    compute_items(group.ring, work, work.problem.secret_exponent, 0, 1,
                  [](std::int64_t) { ADD_FAILURE(); });
  };
  std::vector<Limb> table;
  if (table_window > 0) {
    const int rows = ceil_div(work.problem.b.limbs * limb_bits, table_window);
    table.resize(rows * group.ring.limbs << table_window);
    work.table = {table.data(), table_window, rows};
    work.fills_table = true;
    work.items = rows;
    compute();
    work.fills_table = false;
    work.items = 1;
  }
  compute();

  const Number expected = test::expected_results({.operation = operation, .pool = {item}}).at(0);
  if (result == limbs_of(expected, work.problem.result.limbs)) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "operation " << static_cast<int>(operation) << " of 0x" << item[0].get_str(16) << ", 0x"
         << item[1].get_str(16) << ", 0x" << item[2].get_str(16);
}

template <class ThreadGroup>
class LimbLogic : public testing::Test {
 protected:
  static constexpr int bits = decltype(ThreadGroup::ring)::limbs * limb_bits;
  static constexpr bool is_warp = decltype(ThreadGroup::ring)::ThreadGroup::members > 1;
  static constexpr int trials = is_warp ? 30'000 / bits : 300;
};

/// Warps of half a tile, of whole ones and of one more step; with and without held constants.
using Teams = testing::Types<ByThread<2>, ByThread<6>, ByThread<18>, ByWarp<16>, ByWarp<40>,
                             ByWarp<64>, ByWarp<144>>;
TYPED_TEST_SUITE(LimbLogic, Teams);

TYPED_TEST(LimbLogic, AgreesOnAwkwardNumbers) {
  test::Random random(this->bits);
  for (int trial = 0; trial < this->trials; ++trial) {
    for (const Operation operation : test::all_operations) {
      const std::int64_t length = random.chance(0.6) ? this->bits : random.uniform(1, this->bits);
      test::ModularItem item = test::awkward_item(random, operation, {length, 70});
      if (random.chance(0.2))
        item[0] = test::awkward_number(random, random.uniform(1, 3 * this->bits));
      ASSERT_TRUE(agrees<TypeParam>(operation, item));
    }
  }
}

/// Here a reduction's result is nearest to R, and its carries run furthest.
TYPED_TEST(LimbLogic, AgreesNextToTheLargestModulus) {
  const Number ones = test::all_ones(this->bits);
  for (const Number& modulus : {ones, Number(ones - 2), Number(ones / 2 + 2)}) {
    for (const Number& a : {ones, Number(modulus - 1), modulus, Number(1), Number(0)}) {
      ASSERT_TRUE(agrees<TypeParam>(Operation::mulmod, {a, ones, modulus}));
      ASSERT_TRUE(agrees<TypeParam>(Operation::powmod, {a, 5, modulus}));
    }
  }
}

TYPED_TEST(LimbLogic, AgreesThroughATable) {
  test::Random random(this->bits);
  for (const int exponent_bits : {1, 32}) {
    test::ModularItem item = test::awkward_item(random, Operation::powmod, {this->bits});
    item[1] = test::random_number(random, exponent_bits);
    ASSERT_TRUE(agrees<TypeParam>(Operation::powmod, item, 3));
  }
}

}  // namespace
}  // namespace cliffless::modular
