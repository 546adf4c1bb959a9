// What the general kernel's plans must hold to.
#include <gtest/gtest.h>

#include "gemm/general/algorithm.hpp"
#include "gemm/warpgroup/plan.hpp"
#include "planned_problems.hpp"

namespace cliffless::plan {
namespace {

void check_warps(const GemmProblem& problem, const GeneralPlan& plan, const Card& card) {
  const GeneralShape& shape = plan.shape;
  const WarpShape warp = warp_shapes(problem.type)[shape.warp_shape];
  EXPECT_EQ(warp.tile.unit == Unit::tensor, has_tensor_cores_for(problem.type, card.architecture));
  EXPECT_LE(plan.threads, warp.max_warps * warp_size);
  EXPECT_LE(shape.rows, shape.row_warps * warp.tile.rows);
  EXPECT_LE(shape.cols, shape.col_warps * warp.tile.cols);
  for (const Panel& panel : {plan.a, plan.b}) {
    EXPECT_GT(panel.lines_at_once, 0);
    EXPECT_EQ(panel.lines_at_once * panel.misalignment_step % vector_bytes, 0);
    EXPECT_LE(panel.words.value() * panel.word_bytes, panel.pitch);
  }
}

void check_warpgroups(const GemmProblem& problem, const GeneralPlan& plan, const Card& card) {
  const GeneralShape& shape = plan.shape;
  EXPECT_TRUE(card.has_warpgroup_products && size_of(problem.type) == 2);
  EXPECT_EQ(plan.threads, shape.warpgroups * 4 * warp_size);
  EXPECT_LE(std::max(shape.rows, shape.cols), shape.warpgroups * slab_side);
  EXPECT_GE(plan.shared_bytes, slab_alignment + plan.c_at + plan.c.bytes);
  if (takes_turns(shape)) {
    EXPECT_GE(plan.c_at, std::min(shape.stages, early_stages) * plan.stage_bytes);
  }
  EXPECT_EQ(plan.a.lines_follow_k ? problem.a.col_stride : problem.a.row_stride, 1);
  EXPECT_EQ(plan.b.lines_follow_k ? problem.b.row_stride : problem.b.col_stride, 1);
}

TEST(GeneralPlan, CoversAnyProductWithinItsLimits) {
  test::Random random(8);
  for (int trial = 0; trial < 3000 && !HasFailure(); ++trial) {
    GemmProblem given =
        with_random_layouts(random, random.log_uniform(2, 3000), random.log_uniform(2, 3000),
                            random.log_uniform(2, 30'000), random.log_uniform(1, 999));
    if (random.chance(0.2)) given.a.row_stride *= 2, given.a.col_stride *= 2;
    const Card card = random.pick({h100, without_warpgroups, rtx_3060, portable(h100)});
    const std::size_t scratch = random.pick({0, 4096, 24 << 20});
    const GeneralPlan plan = plan_general(given, card, scratch);
    const GeneralShape& shape = plan.shape;
    SCOPED_TRACE(describe(given) + ": " + describe(plan));
    EXPECT_LE(plan.shared_bytes, card.shared_bytes_per_block);
    EXPECT_LE(plan.scratch_bytes, scratch);
    EXPECT_TRUE(plan.c.lines_are_rows);
    EXPECT_LT((shape.k_splits - 1) * plan.split_steps, plan.steps);
    EXPECT_TRUE(shape.stages > 1 || plan.split_steps == 1);
    (shape.warpgroups > 0 ? check_warpgroups : check_warps)(transposed(given), plan, card);
  }
}

/// tests/conformance/general_test.cpp counts on it.
TEST(GeneralPlan, TakesAsManyWarpgroupsAsTheHalvesFill) {
  const auto warpgroups_for = [](std::int64_t side, std::int64_t batch) {
    return plan_general(problem_of(dense(Type::f16, side, side, 301, batch)), h100, 0)
        .shape.warpgroups;
  };
  EXPECT_EQ(warpgroups_for(251, 4), 1);
  EXPECT_EQ(warpgroups_for(251, 200), 2);
  EXPECT_EQ(warpgroups_for(181, 370), 3);
}

TEST(GeneralPlan, KeepsFromWarpgroupsTheStridesThatTheyCannotFollow) {
  for (const std::int64_t stride : {-301L, 0L, (1L << 24) + 1}) {
    auto views = dense(Type::f16, 301, 301, 301, 200);
    views[0].col_stride = stride;
    EXPECT_EQ(plan_general(problem_of(views), h100, 0).shape.warpgroups, 0) << stride;
  }
}

}  // namespace
}  // namespace cliffless::plan
