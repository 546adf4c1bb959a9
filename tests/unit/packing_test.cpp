// The plan for going to cuBLAS through copies, carried out on the host.
#include "gemm/packed/plan.hpp"

#include <gtest/gtest.h>

#include <vector>

#include "gemm/cublas/calls.hpp"
#include "support/random.hpp"

namespace cliffless::plan {
namespace {

/// It stands in for a 16-bit float. Its sums wrap, which keeps them exact.
using Element = std::uint16_t;

Element& at(const Operand& operand, const Batch& batch, std::int64_t matrix, std::int64_t i,
            std::int64_t j) {
  auto* origin =
      reinterpret_cast<Element*>(matrix_address(operand, batch, matrix, sizeof(Element)));
  return origin[i * operand.row_stride + j * operand.col_stride];
}

void run(const LineCopy& x) {
  for (std::int64_t matrix = 0; matrix < x.batch.total; ++matrix) {
    for (int j = 0; j < x.filled.lines; ++j) {
      for (int i = 0; i < x.filled.length; ++i) {
        const bool is_given = i < x.given.length && j < x.given.lines;
        at(x.to, x.batch, matrix, i, j) = is_given ? at(x.from, x.batch, matrix, i, j) : 0;
      }
    }
  }
}

/// c += a·w·1ᵀ + 1·wᵀ·b for some weights w. Like a product, it pairs each element of c with a row
/// of a and a column of b, but it takes far less work.
void run(const GemmProblem& x) {
  for (std::int64_t matrix = 0; matrix < x.batch.total; ++matrix) {
    std::vector<std::int64_t> rows(x.m), cols(x.n);
    for (std::int64_t l = 0; l < x.k; ++l) {
      for (std::int64_t i = 0; i < x.m; ++i) rows[i] += (l + 1) * at(x.a, x.batch, matrix, i, l);
      for (std::int64_t j = 0; j < x.n; ++j) cols[j] += (l + 1) * at(x.b, x.batch, matrix, l, j);
    }
    for (std::int64_t j = 0; j < x.n; ++j) {
      for (std::int64_t i = 0; i < x.m; ++i) at(x.c, x.batch, matrix, i, j) += rows[i] + cols[j];
    }
  }
}

GemmProblem square(Type type, std::int64_t side) {
  const Operand dense{.alignment = 16, .row_stride = 1, .col_stride = side};
  return {.type = type,
          .m = side,
          .n = side,
          .k = side,
          .batch = {},
          .a = dense,
          .b = dense,
          .c = dense,
          .alpha = {1},
          .beta = {0}};
}

TEST(Packing, GivesCublasAlignedPiecesThatMakeUpTheProduct) {
  test::Random random(11);
  int cut = 0;
  for (int trial = 0; trial < 8; ++trial) {
    GemmProblem problem = square(Type::f16, 0);
    problem.beta = {1};
    problem.m = random.uniform(1100, 1300);
    problem.n = random.uniform(1100, 1300);
    problem.k = random.uniform(1100, 1300);
    const std::int64_t count = 1 + trial % 2;
    problem.batch = {.dims = count > 1 ? 1 : 0, .total = count, .count = {count, 1, 1, 1}};
    const auto fill = [&](Operand& operand, std::int64_t rows, std::int64_t cols, bool is_shared) {
      std::vector<Element> data(2 * rows * cols * count);
      for (std::size_t i = 0; i < data.size(); ++i) data[i] = i * i / 7;
      const bool by_rows = random.chance(0.5);
      operand = {.data = data.data(),
                 .alignment = 16,
                 .row_stride = 2 * (by_rows ? cols : 1),
                 .col_stride = 2 * (by_rows ? 1 : rows)};
      if (count > 1 && !is_shared) operand.batch_stride[0] = 2 * rows * cols;
      return data;
    };
    const auto a = fill(problem.a, problem.m, problem.k, trial % 4 == 1);
    const auto b = fill(problem.b, problem.k, problem.n, false);
    auto c = fill(problem.c, problem.m, problem.n, false);
    auto expected = c;
    GemmProblem direct = problem;
    direct.c.data = expected.data();
    run(direct);

    const std::size_t limit = random.pick({9, 64}) << 20;
    const PackingPlan plan = plan_packing(problem, false, limit).value_or(PackingPlan{});
    ASSERT_TRUE(plan.a && plan.scratch_bytes <= limit);
    const std::vector<char> scratch(plan.copy_bytes, 77);
    const auto pieces = packed_pieces(problem, plan, scratch.data());
    cut += pieces.size() > 1 ? 1 : 0;
    for (const PackedPiece& piece : pieces) {
      EXPECT_EQ(alignment_for_cublas(piece.product), 16);
      for (const LineCopy& copy : piece.before) run(copy);
      run(piece.product);
      for (const LineCopy& copy : piece.after) run(copy);
    }
    EXPECT_TRUE(c == expected) << describe(problem);
  }
  EXPECT_GT(cut, 1);
}

TEST(Packing, CanCopyOnlyTheMisalignedMatrices) {
  const auto in_pointer_arrays = [](Type type, std::int64_t side) {
    GemmProblem problem = square(type, side);
    problem.batch = {.dims = 1, .total = 9, .count = {9, 1, 1, 1}};
    for (Operand* operand : {&problem.a, &problem.b, &problem.c}) {
      operand->indirect = true;
      operand->alignment = size_of(type);
      operand->batch_stride[0] = 1;
    }
    problem.b.alignment = 16;
    return problem;
  };
  const auto plan_for = [](const GemmProblem& problem) {
    return plan_packing(problem, true, SIZE_MAX).value_or(PackingPlan{});
  };

  const GemmProblem problem = in_pointer_arrays(Type::f32, 1001);
  const PackingPlan plan = plan_for(problem);
  ASSERT_TRUE(plan.only_misaligned && plan.a && !plan.b && plan.c);
  const std::vector<char> scratch(plan.copy_bytes);
  const PackedPiece piece = packed_pieces(problem, plan, scratch.data()).at(0);
  // With a beta of 0, c has no lines to bring, but still needs its pointers.
  ASSERT_EQ(piece.before.size(), 2);
  EXPECT_EQ(piece.before[1].filled.lines, 0);
  EXPECT_EQ(piece.product.c.data, piece.before[1].pointers);
  EXPECT_LE(static_cast<const void*>(piece.before[1].pointers + 9),
            scratch.data() + scratch.size());
  EXPECT_EQ(piece.before[1].to.batch_stride[0] % 4, 0);
  EXPECT_EQ(piece.before[1].to.col_stride, piece.product.c.col_stride);
}

TEST(Packing, CopiesNothingThatSuitsCublas) {
  EXPECT_TRUE(plan_packing(square(Type::f16, 4097), false, SIZE_MAX));
  EXPECT_FALSE(plan_packing(square(Type::f16, 4096), false, SIZE_MAX));
  EXPECT_LE(plan_packing(square(Type::f16, 20'001), false, SIZE_MAX)
                .value_or(PackingPlan{})
                .scratch_bytes,
            most_packed_bytes + cublas_workspace_bytes);
}

}  // namespace
}  // namespace cliffless::plan
