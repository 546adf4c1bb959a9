#include <gtest/gtest.h>

#include <array>
#include <set>

#include "gemm/canonical.hpp"
#include "planned_problems.hpp"

namespace cliffless::plan {
namespace {

using Multiplications = std::multiset<std::array<const char*, 3>>;

/// The addresses in c and of both factors, the lower one first.
Multiplications multiplications_of(const GemmProblem& x) {
  Multiplications all;
  const int bytes = size_of(x.type);
  for (std::int64_t matrix = 0; matrix < x.batch.total; ++matrix) {
    const auto at = [&](const Operand& operand, std::int64_t i, std::int64_t j) -> const char* {
      return matrix_address(operand, x.batch, matrix, bytes) +
             (i * operand.row_stride + j * operand.col_stride) * bytes;
    };
    for (std::int64_t index = 0; index < x.m * x.n * x.k; ++index) {
      const std::int64_t i = index % x.m, j = index / x.m % x.n, l = index / x.m / x.n;
      all.insert({at(x.c, i, j), std::min(at(x.a, i, l), at(x.b, l, j)),
                  std::max(at(x.a, i, l), at(x.b, l, j))});
    }
  }
  return all;
}

TEST(Forms, AFoldedBatchMakesTheSameMultiplications) {
  test::Random random(1);
  int folded = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    auto views =
        dense(Type::f32, random.uniform(1, 3), random.uniform(1, 3), random.uniform(1, 3), 2);
    for (cliffless_view& view : views) {
      const bool by_rows = random.chance(0.5);
      const std::int64_t ld = (by_rows ? view.cols : view.rows) + random.pick({0, 0, 1});
      const std::int64_t matrix =
          ld * (by_rows ? view.rows : view.cols) + random.pick({0, 0, 0, 5});
      view.row_stride = by_rows ? ld : 1;
      view.col_stride = by_rows ? 1 : ld;
      const bool may_share = &view != &views[2];
      view.batch_stride[0] = may_share && random.chance(0.5) ? 0 : matrix;
      view = cliffless_batched(view, 3, may_share && random.chance(0.5) ? 0 : 2 * matrix);
    }
    const GemmProblem problem = problem_of(views);
    const auto formed = in_form(Form::folded, problem, nullptr);
    if (!formed) continue;
    ++folded;
    ASSERT_LT(formed->problem.batch.total, problem.batch.total);
    ASSERT_EQ(multiplications_of(formed->problem), multiplications_of(problem)) << trial;
  }
  EXPECT_GT(folded, 500);
}

TEST(Forms, AVectorIsGatheredOnlyIfItIsStridedAndSureToBeRead) {
  auto views = dense(Type::f32, 900, 1, 800, 1);
  EXPECT_FALSE(in_form(Form::gathered, problem_of(views), nullptr));
  views[1].row_stride = 1000;
  const Formed formed = in_form(Form::gathered, problem_of(views), nullptr).value_or(Formed{});
  EXPECT_EQ(formed.problem.b.row_stride, 1);
  EXPECT_GE(formed.scratch_bytes, 800 * sizeof(float));
  const GemmOptions may_be_zero{.alpha = on_device(static_cast<const float*>(address(4)))};
  EXPECT_FALSE(in_form(Form::gathered, problem_of(views, may_be_zero), nullptr));
}

TEST(Forms, TheHalvesOfABisectionMeet) {
  const auto [batch_first, batch_second] = bisect(problem_of(dense(Type::f64, 5, 6, 7, 11)));
  EXPECT_EQ(batch_first.batch.total + batch_second.batch.total, 11);
  EXPECT_EQ(batch_second.c.data, address(3, batch_first.batch.total * 5 * 6 * 8));

  const auto [left, right] = bisect(problem_of(dense(Type::f32, 5, 6, 7, 1)));
  EXPECT_EQ(left.n + right.n, 6);
  EXPECT_EQ(right.a.data, address(1));
  EXPECT_EQ(right.b.data, address(2, left.n * 7 * 4));
}

}  // namespace
}  // namespace cliffless::plan
