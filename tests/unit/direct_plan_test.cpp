#include <gtest/gtest.h>

#include "gemm/direct/plan.hpp"
#include "planned_problems.hpp"

namespace cliffless::plan {
namespace {

void expect_sound(const DirectPlan& plan, const GemmProblem& problem) {
  const Tile tile = direct_tiles.at(plan.tile);
  EXPECT_EQ(plan.row_tiles, ceil_div(problem.m, tile.rows));
  EXPECT_EQ(plan.col_tiles, ceil_div(problem.n, tile.cols));
  EXPECT_EQ(plan.tiles, problem.batch.total * plan.row_tiles * plan.col_tiles);
  EXPECT_LE(plan.tiles_per_block * plan.k_slices, direct_max_warps);
  EXPECT_EQ(plan.k_slices, ceil_div(problem.k, plan.slice_depth));
  // For its Divisors.
  EXPECT_LT(std::int64_t{plan.tiles} * std::max(plan.row_tiles, plan.col_tiles), 1L << 31);
}

TEST(DirectPlans, CoverTheProductWithinTheKernelsLimits) {
  test::Random random(1);
  int checked = 0;
  for (int trial = 0; trial < 20'000 && !HasFailure(); ++trial) {
    const std::int64_t m = random.log_uniform(1, 4'000'000);
    const std::int64_t n = random.log_uniform(1, 4'000'000 / m);
    const std::int64_t batch = random.log_uniform(1, 4'000'000 / (m * n));
    const GemmProblem problem =
        with_random_layouts(random, m, n, random.log_uniform(1, 5000), batch);
    SCOPED_TRACE(describe(problem));
    for (const DirectPlan& plan : direct_plans(problem, h100)) {
      expect_sound(plan, problem);
      ++checked;
    }
  }
  EXPECT_GT(checked, 1000);
}

TEST(DirectPlans, LeaveAMatrixThatSpansOver2GiBToOthers) {
  auto views = dense(Type::f32, 8, 8, 8, 1);
  views[0].col_stride = 1 << 20;
  EXPECT_FALSE(direct_plans(problem_of(views), h100).empty());
  views[0].col_stride = 1 << 27;
  EXPECT_TRUE(direct_plans(problem_of(views), h100).empty());
}

TEST(DirectPlans, ServeLittleWorkOnHopperAlone) {
  const auto kernel_for = [](std::int64_t side, std::int64_t batch, const Card& card) {
    return plan_gemm(problem_of(dense(Type::f32, side, side, side, batch)), card, ample).kernel;
  };
  EXPECT_EQ(kernel_for(40, 1, h100), Kernel::direct);  // or its conformance tests are skipped
  EXPECT_EQ(kernel_for(60, 2, h100), Kernel::direct);
  EXPECT_EQ(kernel_for(100, 1, h100), Kernel::direct);
  EXPECT_EQ(kernel_for(60, 2, portable(h100)), Kernel::staged);
  for (std::int64_t side = 1; side <= 32; ++side)
    EXPECT_EQ(kernel_for(side, 100'000, h100), Kernel::staged) << side;
}

}  // namespace
}  // namespace cliffless::plan
