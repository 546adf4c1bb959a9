#include <gtest/gtest.h>

#include "cards.hpp"
#include "modular/plan.hpp"

namespace cliffless::plan {
namespace {

constexpr std::size_t scratch_bytes = 24 << 20;

ModularProblem powers(int limbs, std::int64_t count, bool shares_base = false) {
  const ModularInput each{nullptr, limbs, limbs};
  const ModularInput base{nullptr, limbs, shares_base ? 0 : limbs};
  return {.count = count, .a = base, .b = each, .modulus = base};
}

ModularProblem with_shared_modulus(ModularProblem problem) {
  problem.modulus.stride = 0;
  return problem;
}

void expect_fit(ModularProblem problem, const Card& card) {
  SCOPED_TRACE(describe(problem));
  const ModularPlan plan = plan_modular(problem, card, scratch_bytes);
  EXPECT_GE(plan.ring.limbs, problem.modulus.limbs);
  EXPECT_LE(std::max(plan.ring.shared_bytes, plan.tiles.shared_bytes), card.shared_bytes_per_block);
  EXPECT_LE(plan.scratch_bytes(), scratch_bytes);

  problem.a.limbs = 512;
  const InversePlan inverses = plan_inverses(problem, card);
  EXPECT_GE(inverses.threads, 1);
  EXPECT_LE(4 * inverses.threads * inverses.limbs_each, card.shared_bytes_per_block);

  problem.operation = ModularOperation::prodmod;
  problem.signed_exponent = true;
  problem.terms = {
      .segments = {problem.count, 5000 * problem.count}, .longest = 5000, .has_exponents = true};
  const ModularPlan products = plan_modular(problem, card, 0);
  EXPECT_LE(products.ring.shared_bytes, card.shared_bytes_per_block);
  EXPECT_LE(products.scratch_bytes(), modular::most_step_bytes);
}

TEST(ModularPlan, EverySizeFitsEveryCard) {
  for (const Card& card : {h100, t4}) {
    for (int limbs = 1; limbs <= 256; ++limbs) {
      for (const std::int64_t count : {1, 1000, 1'000'000}) {
        expect_fit(powers(limbs, count), card);
        expect_fit(powers(limbs, count, true), card);
        expect_fit(with_shared_modulus(powers(limbs, count)), card);
      }
    }
  }
}

TEST(ModularPlan, AShortBatchGetsMoreThreadsForEachNumber) {
  EXPECT_TRUE(plan_ring(powers(16, 1000), h100, scratch_bytes).by_warp);
  EXPECT_FALSE(plan_ring(powers(16, 100'000), h100, scratch_bytes).by_warp);
}

TEST(ModularPlan, TilesTakeWholeWavesAndLeaveAFewItemsOver) {
  const auto tiles_for = [](std::int64_t count, std::size_t bytes = most_modular_scratch_bytes) {
    return plan_modular(with_shared_modulus(powers(32, count)), h100, bytes).tiles;
  };
  const TilePlan tiles = tiles_for(1'000'000);
  ASSERT_EQ(tiles.limbs, 32);
  EXPECT_EQ(tiles.items_among(3 * tiles.wave() + 100), 3 * tiles.wave());
  EXPECT_EQ(tiles.items_among(3 * tiles.wave() - 100), 3 * tiles.wave() - 100);
  EXPECT_EQ(tiles_for(1000).limbs, 0);
  EXPECT_EQ(tiles_for(1'000'000, 100'000).limbs, 0);
  EXPECT_EQ(plan_modular(powers(32, 1'000'000), h100, most_modular_scratch_bytes).tiles.limbs, 0);
}

TEST(ModularPlan, ATableIsForManyPublicExponentsOfOneBase) {
  ModularProblem problem = powers(64, 100'000, true);
  EXPECT_GT(plan_ring(problem, h100, scratch_bytes).table_bytes, 0U);
  EXPECT_EQ(plan_ring(problem, h100, 0).table_bytes, 0U);
  EXPECT_EQ(plan_ring(powers(64, 10, true), h100, scratch_bytes).table_bytes, 0U);
  problem.secret_exponent = true;
  EXPECT_EQ(plan_ring(problem, h100, scratch_bytes).table_bytes, 0U);
}

}  // namespace
}  // namespace cliffless::plan
