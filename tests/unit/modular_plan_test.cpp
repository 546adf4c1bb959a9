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

void expect_fit(const ModularProblem& problem, const Card& card) {
  const RingPlan plan = plan_ring(problem, card, scratch_bytes);
  SCOPED_TRACE(describe(problem));
  EXPECT_GE(plan.limbs, problem.modulus.limbs);
  EXPECT_LE(plan.shared_bytes, card.shared_bytes_per_block);
  EXPECT_LE(plan.table_bytes, scratch_bytes);
}

TEST(ModularPlan, EverySizeFitsEveryCard) {
  for (const Card& card : {h100, t4}) {
    for (int limbs = 1; limbs <= 256; ++limbs) {
      for (const std::int64_t count : {1, 1000, 1'000'000}) {
        expect_fit(powers(limbs, count), card);
        expect_fit(powers(limbs, count, true), card);
      }
    }
  }
}

TEST(ModularPlan, AShortBatchGetsMoreThreadsForEachNumber) {
  EXPECT_TRUE(plan_ring(powers(16, 1000), h100, scratch_bytes).by_warp);
  EXPECT_FALSE(plan_ring(powers(16, 100'000), h100, scratch_bytes).by_warp);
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
