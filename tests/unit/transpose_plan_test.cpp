#include <gtest/gtest.h>

#include "api/transpose_problem.hpp"
#include "permute/plan.hpp"
#include "planned_problems.hpp"

namespace cliffless::plan {
namespace {

TEST(TransposePlans, KeepEveryBlockTileWithinLimits) {
  test::Random random(4);
  for (int trial = 0; trial < 20'000; ++trial) {
    const auto type = static_cast<cliffless_type>(
        random.pick({Type::bytes1, Type::bytes2, Type::f32, Type::f64, Type::bytes16}));
    const bool in_place = random.chance(0.2);
    const std::int64_t rows = random.log_uniform(1, 100'000);
    const std::int64_t cols = in_place ? rows : random.log_uniform(1, 100'000);
    const std::int64_t batch = random.pick({1, 7, 1000});
    const auto view = [&](int operand, std::int64_t height, std::int64_t width) {
      const std::int64_t ld = height + random.pick({0, 0, 1, 15, 40});
      return cliffless_batched(cliffless_strided(type, address(operand), height, width, 1, ld),
                               batch, ld * width);
    };
    const cliffless_view in = view(1, rows, cols);
    const auto problem = api::make_transpose_problem(in, in_place ? in : view(9, cols, rows),
                                                     cliffless_transpose_defaults())
                             .value_or(TransposeProblem{});
    const TransposePlan plan = plan_transpose(problem, h100);
    SCOPED_TRACE(describe(problem));
    if (plan.obstacle != nullptr) continue;
    ASSERT_LE(plan.tile_bytes * (in_place && plan.tiles_along > 1 ? 2 : 1),
              portable(h100).shared_bytes_per_block);
    const std::int64_t elements = plan.length * plan.lines;
    ASSERT_LT(elements * plan.matrices * elements, std::int64_t{1} << 31);  // for its Divisor
  }
}

}  // namespace
}  // namespace cliffless::plan
