// What every plan must hold to, on cards that are not here.
#include <gtest/gtest.h>

#include "api/transpose_problem.hpp"
#include "gemm/cache.hpp"
#include "gemm/general/algorithm.hpp"
#include "gemm/select.hpp"
#include "gemm/skinny/algorithm.hpp"
#include "gemm/staged/algorithm.hpp"
#include "gemm/wins.hpp"
#include "permute/plan.hpp"
#include "planned_problems.hpp"

namespace cliffless::plan {
namespace {

GemmProblem random_small_problem(test::Random& random) {
  const auto side = [&] {
    return random.chance(0.3) ? 8 * random.uniform(1, 8) : random.log_uniform(1, 64);
  };
  return with_random_layouts(random, side(), side(), side(), random.log_uniform(1, 1 << 20));
}

GemmProblem random_skinny_problem(test::Random& random) {
  std::vector sides = {random.log_uniform(1, skinny_side), random.log_uniform(1, 30'000), 0L};
  sides[2] = random.log_uniform(1, 3'000'000'000 / sides[1]);
  const std::int64_t batch = sides[1] * sides[2] < 1'000'000 ? random.log_uniform(1, 10'000) : 1;
  random.shuffle(sides);
  if (sides[2] <= skinny_side && random.chance(0.1)) sides[2] = 0;
  return with_random_layouts(random, sides[0], sides[1], sides[2], batch);
}

int end_of(const Staging& staging, const StagedPlan& plan) {
  return staging.offset + region_bytes(staging, plan.matrices_per_block);
}

void expect_sound(const StagedPlan& plan, const GemmProblem& problem, const Card& card) {
  const Tile tile = tiles.at(plan.tile);
  EXPECT_TRUE(is_built(problem.type, tile));
  EXPECT_TRUE(tile.unit == Unit::fma || has_tensor_cores_for(problem.type, card.architecture));
  EXPECT_EQ(plan.bulk, card.architecture >= 90);
  EXPECT_GE(plan.row_tiles.value() * tile.rows, plan.transposed ? problem.n : problem.m);
  EXPECT_GE(plan.col_tiles.value() * tile.cols, plan.transposed ? problem.m : problem.n);
  EXPECT_EQ(plan.threads % warp_size, 0);
  EXPECT_LE(plan.threads, staged_max_threads);
  EXPECT_LE(plan.shared_bytes, card.shared_bytes_per_block);
  EXPECT_LE(end_of(plan.a, plan), plan.b.offset);
  EXPECT_TRUE(plan.c_replaces_inputs ? problem.beta.is(0) : end_of(plan.b, plan) <= plan.c.offset);
  for (const Staging& staging : {plan.a, plan.b, plan.c}) {
    EXPECT_LE(end_of(staging, plan), plan.shared_bytes);
    if (staging.copy == Copy::elements) continue;
    EXPECT_EQ((staging.matrix_pitch - staging.matrix_stride) % vector_bytes, 0);
    const int items = (staging.one_by_one ? 1 : plan.matrices_per_block) * staging.items_per_matrix;
    for (const Walk& walk : {staging.body, staging.edges}) {
      EXPECT_TRUE(walk.items_at_once == items || walk.global_step % vector_bytes == 0);
    }
  }
}

TEST(Planner, StagesEverySmallProductWithinTheCardsLimits) {
  test::Random random(1);
  for (int trial = 0; trial < 500 && !HasFailure(); ++trial) {
    const GemmProblem problem = random_small_problem(random);
    SCOPED_TRACE(describe(problem));
    const GemmPlan chosen = plan_gemm(problem, h100, ample);
    EXPECT_NE(chosen.kernel, Kernel::cublas);
    EXPECT_EQ(describe(chosen).scratch_bytes, 0U);
    for (const Card& card : {h100, rtx_3060, portable(h100)}) {
      for (const StagedPlan& plan : staged_plans(problem, card, 1.1))
        expect_sound(plan, problem, card);
    }
    for (const StagedPlan& plan : staged_candidates(problem, h100))
      expect_sound(plan, problem, h100);
  }
}

TEST(Planner, PrunesNothingThatWouldHaveWon) {
  test::Random random(2);
  for (int trial = 0; trial < 100; ++trial) {
    const GemmProblem problem = random_small_problem(random);
    EXPECT_EQ(staged_plans(problem, h100, 1).at(0).cycles,
              std::ranges::min(staged_plans(problem, h100, 1e9), {}, &StagedPlan::cycles).cycles)
        << describe(problem);
  }
}

TEST(Planner, SpreadsEachProductOfAShortBatchOverMoreWarps) {
  const auto threads_for = [](std::int64_t batch) {
    const GemmProblem problem = problem_of(dense(Type::f16, 33, 19, 230, batch));
    const StagedPlan plan = plan_staged(problem, h100).value_or(StagedPlan{});
    return plan.row_tiles.value() * plan.col_tiles.value() * tiles.at(plan.tile).threads();
  };
  EXPECT_GE(threads_for(100), 2 * threads_for(100'000));
}

TEST(Planner, GivesBatchesThatShareACachedPlanTheSameOne) {
  test::Random random(4);
  for (int trial = 0; trial < 200; ++trial) {
    const auto views_of = [m = random.uniform(1, 64), n = random.uniform(1, 64),
                           k = random.uniform(1, 64)](std::int64_t batch) {
      return dense(Type::f32, m, n, k, batch);
    };
    const GemmProblem problem = problem_of(views_of(random.log_uniform(2, 100'000)));
    const GemmProblem longest = problem_of(views_of(planned_batch(problem, h100)));
    EXPECT_EQ(planned_batch(longest, h100), longest.batch.total);
    EXPECT_EQ(describe(plan_staged(problem, h100).value_or(StagedPlan{})),
              describe(plan_staged(longest, h100).value_or(StagedPlan{})))
        << describe(problem);
  }
}

TEST(Planner, RemembersNoPlanForAnotherProblem) {
  test::Random random(3);
  for (int trial = 0; trial < 200; ++trial) {
    GemmProblem problem = random_small_problem(random);
    for (const int alignment : {16, 8}) {
      problem.a.alignment = alignment;
      EXPECT_EQ(describe(*cached_plan_staged(problem, h100)),
                describe(plan_staged(problem, h100).value_or(StagedPlan{})));
    }
  }
}

TEST(Planner, GivesLargeProductsToCublasIfItCanTakeThem) {
  auto views = dense(Type::f32, 2000, 2000, 2000, 2);
  EXPECT_EQ(plan_gemm(problem_of(views), h100, ample).kernel, Kernel::cublas);
  EXPECT_EQ(plan_gemm(problem_of(views), h100, {0, [] { return false; }}).kernel, Kernel::general);

  const GemmOptions on_the_device{.alpha = on_device(static_cast<const float*>(address(4)))};
  EXPECT_EQ(plan_gemm(problem_of(views, on_the_device), h100, ample).kernel, Kernel::cublas);
  EXPECT_EQ(plan_gemm(problem_of(views, on_the_device), h100, {256, ample.has_cublas}).kernel,
            Kernel::general);

  for (cliffless_view& view : views) {
    view.flags = CLIFFLESS_VIEW_INDIRECT;
    view.batch_stride[0] = 1;
  }
  EXPECT_EQ(plan_gemm(problem_of(views), h100, ample).kernel, Kernel::general);
  for (cliffless_view& view : views) view.alignment = 16;
  EXPECT_EQ(plan_gemm(problem_of(views), h100, ample).kernel, Kernel::cublas);
  views[0].row_stride = 2;
  EXPECT_EQ(plan_gemm(problem_of(views), h100, ample).kernel, Kernel::general);
}

TEST(Planner, KeepsThinAndSmallProductsFromCublas) {
  for (const Type type : all_types) {
    EXPECT_EQ(plan_gemm(problem_of(dense(type, 65, 1, 1, 100'000)), h100, ample).kernel,
              Kernel::staged);
    EXPECT_EQ(plan_gemm(problem_of(dense(type, 2, 2, 500, 100'000)), h100, ample).kernel,
              Kernel::staged);
    EXPECT_NE(plan_gemm(problem_of(dense(type, 64, 64, 64, 1000)), portable(h100), ample).kernel,
              Kernel::cublas);
  }
}

TEST(Planner, KeepsEveryTransposedBoxWithinLimits) {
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

TEST(Planner, CoversAMatrixTimesAVectorWithinItsScratch) {
  test::Random random(5);
  for (int trial = 0; trial < 3000; ++trial) {
    const std::int64_t m = random.log_uniform(1, 10'000'000);
    const std::int64_t k = random.log_uniform(1, 2'000'000'000 / m);
    auto views =
        dense(random.pick({Type::f16, Type::f32, Type::f64}), m, 1, k, random.pick({1, 1, 5}));
    if (random.chance(0.5)) views[0].row_stride = k, views[0].col_stride = 1;
    const std::size_t scratch = random.pick({0, 4096, 24 << 20});
    const GemvPlan plan = plan_gemv(problem_of(views), h100, scratch);
    SCOPED_TRACE(describe(problem_of(views)));
    ASSERT_LE(plan.row_threads * plan.k_threads, gemv_max_threads(plan.rows));
    ASSERT_TRUE(!plan.along_k || std::has_single_bit(static_cast<unsigned>(plan.k_threads)));
    ASSERT_GE(plan.row_blocks * plan.row_threads * count_of(plan.rows), m);
    ASSERT_GE(plan.k_splits * plan.split_length * (plan.rows == Rows::four_in_vectors ? 8 : 1), k);
    ASSERT_LE(plan.scratch_bytes, scratch);
  }
}

TEST(Planner, LeavesNoFewMultiprocessorsASecondLongBlockOfAGemv) {
  const GemvPlan plan = plan_gemv(problem_of(dense(Type::f32, 4352, 1, 4352, 1)), h100, 24 << 20);
  const std::int64_t blocks = plan.row_blocks * plan.k_splits;
  EXPECT_TRUE(blocks <= h100.multiprocessors || 2 * blocks >= 3 * h100.multiprocessors) << blocks;
}

TEST(Planner, GivesTheGemvKernelCloseCallsAndShortRowsOfWideTypes) {
  const auto kernel_for = [](Type type, std::int64_t m, std::int64_t k) {
    auto views = dense(type, m, 1, k, 1);
    if (k < m) std::tie(views[0].row_stride, views[0].col_stride) = std::pair(k, 1);
    return plan_gemm(problem_of(views), h100, ample).kernel;
  };
  EXPECT_EQ(kernel_for(Type::f32, 1088, 1088), Kernel::gemv);
  EXPECT_EQ(kernel_for(Type::f64, 5'333'333, 11), Kernel::gemv);
  EXPECT_EQ(kernel_for(Type::f16, 21'333'333, 11), Kernel::skinny);
}

TEST(Planner, CoversASkinnyProductWithinItsLimits) {
  test::Random random(6);
  for (int trial = 0; trial < 20'000; ++trial) {
    const GemmProblem given = random_skinny_problem(random);
    const Card card = random.pick({h100, rtx_3060, portable(h100)});
    const std::size_t scratch = random.pick({0, 4096, 24 << 20});
    const std::vector<SkinnyPlan> plans = skinny_plans(given, card, scratch);
    const SkinnyPlan& plan = plans.at(trial % plans.size());
    const GemmProblem problem = plan.transposed ? transposed(given) : given;
    SCOPED_TRACE(describe(given) + ": " + describe(plan));
    const Tile tile = skinny_tiles.at(plan.tile);
    ASSERT_LE(plan.shared_bytes, card.shared_bytes_per_block);
    ASSERT_LE(plan.scratch_bytes, scratch);
    ASSERT_TRUE(plan.threads <= skinny_max_threads && plan.threads % warp_size == 0);
    ASSERT_GE(plan.row_tiles.value() * tile.rows, plan.rows);
    ASSERT_GE(plan.col_tiles.value() * tile.cols, plan.cols);
    ASSERT_GE(plan.col_blocks * plan.cols, problem.n);
    if (plan.axis == Axis::m) {
      ASSERT_GE(plan.row_blocks * plan.steps * plan.rows, problem.m);
      continue;
    }
    ASSERT_GE(plan.row_blocks * plan.rows, problem.m);
    ASSERT_GE(std::int64_t{plan.steps} * plan.depth, problem.k);
    ASSERT_GE(plan.k_slices.value() * plan.slice_depth, plan.depth);
    ASSERT_LE(
        plan.k_slices.value() * plan.row_tiles.value() * plan.col_tiles.value() * tile.threads(),
        plan.threads);
    ASSERT_TRUE(plan.steps == 1 || plan.depth * size_of(problem.type) % vector_bytes == 0);
  }
}

TEST(Planner, KeepsMiddlingBatchesFromCublasWhereItHasCliffs) {
  const auto kernel_for = [](Type type, std::int64_t side, const Card& card = h100) {
    return plan_gemm(problem_of(dense(type, side, side, side, 1000)), card, ample).kernel;
  };
  EXPECT_EQ(kernel_for(Type::f32, 137), Kernel::general);
  EXPECT_EQ(kernel_for(Type::f16, 199), Kernel::general);
  EXPECT_EQ(kernel_for(Type::f16, 256), Kernel::cublas);
  EXPECT_EQ(kernel_for(Type::f32, 137, rtx_3060), Kernel::cublas);
}

TEST(Planner, LeavesCublasWhatItDoesWell) {
  for (const auto& views :
       {dense(Type::f32, 1024, 1024, 1024, 200), dense(Type::f32, 128, 128, 128, 63),
        dense(Type::f32, 1989, 898, 207, 1), dense(Type::f64, 128, 384, 128, 44),
        dense(Type::f16, 800, 8, 408, 54)}) {
    const GemmProblem problem = problem_of(views);
    EXPECT_EQ(plan_gemm(problem, h100, ample).kernel, Kernel::cublas) << describe(problem);
    const GemmPlan ours = plan_gemm(problem, h100, {24 << 20, [] { return false; }});
    EXPECT_FALSE(beats_cublas(ours, problem, h100)) << describe(problem);
  }
}

TEST(Planner, MakesNoAlignedCopiesForTheSakeOfAMicrosecond) {
  for (const auto& views :
       {dense(Type::f16, 258, 380, 816, 1), dense(Type::f16, 214, 230, 560, 10)}) {
    const GemmProblem problem = problem_of(views);
    EXPECT_NE(plan_gemm(problem, h100, unlimited).kernel, Kernel::packed) << describe(problem);
  }
}

TEST(Planner, SpreadsAFewLargeResultsOverTheCard) {
  EXPECT_NE(plan_gemm(problem_of(dense(Type::bf16, 108, 128, 15, 29)), h100, ample).kernel,
            Kernel::staged);
}

/// tests/conformance/skinny_test.cpp counts on it.
TEST(Planner, GivesABlockSeveralStepsDownALargeProduct) {
  EXPECT_GT(plan_skinny(problem_of(dense(Type::f32, 5001, 6003, 3, 1)), h100, 0).steps, 1);
  EXPECT_GT(plan_skinny(problem_of(dense(Type::f16, 5'000'003, 5, 6, 1)), h100, 0).steps, 1);
  for (const GemmProblem& problem :
       {problem_of(dense(Type::f32, 320'805, 3, 32, 1), {.beta = 0.5}),
        problem_of(dense(Type::f32, 1165, 8377, 3, 1), {.beta = 0.5}),
        problem_of(dense(Type::f64, 16'759, 291, 5, 1)),
        problem_of(dense(Type::f16, 591, 26'775, 2, 1), {.beta = 0.5})}) {
    const GemmPlan plan = plan_gemm(problem, h100, ample);
    ASSERT_EQ(plan.kernel, Kernel::skinny) << describe(problem);
    EXPECT_GT(plan.skinny->steps, 3) << describe(problem);
  }
}

TEST(Planner, GivesCublasASkinnyProductOnlyWhereItIsQuicker) {
  const auto kernel_for = [](std::int64_t m, const Resources& resources) {
    return plan_gemm(problem_of(dense(Type::f16, m, 16, 736, 22)), h100, resources).kernel;
  };
  EXPECT_EQ(kernel_for(448, ample), Kernel::cublas);
  EXPECT_NE(plan_gemm(problem_of(dense(Type::f16, 448, 16, 736, 22)), rtx_3060, ample).kernel,
            Kernel::cublas);
  EXPECT_NE(plan_gemm(problem_of(dense(Type::f16, 72, 8, 8, 1)), h100, ample).kernel,
            Kernel::cublas);
  EXPECT_NE(kernel_for(449, ample), Kernel::cublas);
  EXPECT_NE(kernel_for(448, {24 << 20, [] { return false; }}), Kernel::cublas);
}

TEST(Planner, ExpectsToBeatCublasOnlyWhereItHasCliffs) {
  const auto wins = [](Type type, std::int64_t m, std::int64_t n, std::int64_t k,
                       std::int64_t batch) {
    const GemmProblem problem = problem_of(dense(type, m, n, k, batch));
    return beats_cublas(plan_gemm(problem, h100, ample), problem, h100);
  };
  EXPECT_TRUE(wins(Type::f32, 3, 3, 3, 1'000'000));
  EXPECT_TRUE(wins(Type::f16, 63, 63, 63, 10'000));
  EXPECT_TRUE(wins(Type::f64, 3, 3, 10'000'000, 1));
  EXPECT_TRUE(wins(Type::f32, 8191, 1, 8191, 1));
  EXPECT_FALSE(wins(Type::f32, 4096, 4096, 4096, 1));
  EXPECT_FALSE(wins(Type::f16, 64, 64, 64, 10'000));
  EXPECT_FALSE(wins(Type::f64, 64, 64, 64, 200));
  EXPECT_FALSE(wins(Type::f16, 8, 304, 304, 1));

  const GemmProblem odd = problem_of(dense(Type::f16, 4097, 4097, 4097, 1));
  const GemmPlan packed = plan_gemm(odd, h100, unlimited);
  ASSERT_EQ(packed.kernel, Kernel::packed);
  EXPECT_TRUE(beats_cublas(packed, odd, h100));
}

/// Such as those of Packed.HalvesOfOddSizes, which would otherwise be skipped on every card.
TEST(Planner, RealignsLargeHalvesOnlyFromHopperOn) {
  const GemmProblem odd = problem_of(dense(Type::f16, 1201, 1100, 1050, 1));
  EXPECT_EQ(plan_gemm(odd, h100, unlimited).kernel, Kernel::packed);
  EXPECT_NE(plan_gemm(odd, portable(h100), unlimited).kernel, Kernel::packed);
}

TEST(Planner, PrefersAGridThatCanBeLaunched) {
  auto views = dense(Type::f64, 1, 1, 192, 2'200'000'000);
  views[0].batch_stride[0] = 1;
  views[1].batch_stride[0] = 0;
  EXPECT_EQ(plan_gemm(problem_of(views), h100, ample).kernel, Kernel::staged);
}

TEST(Planner, CountsEveryStepOfALongSumOrRefusesIt) {
  const auto repeated = [](std::int64_t side, int log_k) {
    auto views = dense(Type::f64, side, side, std::int64_t{1} << log_k, 1);
    views[0].col_stride = views[1].row_stride = views[1].col_stride = 0;
    return problem_of(views);
  };
  const GeneralPlan plan = plan_general(repeated(65, 36), h100, 0);
  EXPECT_GE(std::int64_t{plan.steps} * plan.shape.depth, std::int64_t{1} << 36);
  EXPECT_THROW(plan_gemm(repeated(65, 40), h100, ample), Error);
  EXPECT_THROW(plan_gemm(repeated(8, 48), h100, ample), Error);
}

TEST(Planner, SplitsOnlyWhereAskedAbleAndQuicker) {
  const auto splits = [](Type type, std::int64_t side, std::int64_t k, Precision precision,
                         const Card& card = h100, const Resources& resources = unlimited) {
    const GemmProblem problem = problem_of(dense(type, side, side, k, 1), {.precision = precision});
    return plan_gemm(problem, card, resources).kernel == Kernel::split;
  };
  EXPECT_TRUE(splits(Type::f32, 2048, 2048, Precision::split));
  EXPECT_FALSE(splits(Type::f32, 2048, 2048, Precision::plain));
  EXPECT_FALSE(splits(Type::f64, 2048, 2048, Precision::split));
  EXPECT_FALSE(splits(Type::f32, 300, 2048, Precision::split));
  EXPECT_FALSE(splits(Type::f32, 8192, 255, Precision::split));
  EXPECT_FALSE(splits(Type::f32, 2048, 2048, Precision::split, without_warpgroups));
  EXPECT_FALSE(splits(Type::f32, 2048, 2048, Precision::split, portable(h100)));
  EXPECT_FALSE(splits(Type::f32, 2048, 2048, Precision::split, h100, ample));
}

TEST(Planner, SaysWhyCopiesTakeThePlaceOfASplit) {
  GemmProblem problem =
      problem_of(dense(Type::f32, 4000, 4000, 200, 1), {.precision = Precision::split});
  problem.a.row_stride = 2;
  problem.a.col_stride = 8000;
  const Plan plan = describe(plan_gemm(problem, h100, unlimited));
  EXPECT_EQ(plan.kernel, "packed");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, plan_split(problem, h100, ~std::size_t{0}).obstacle,
                      plan.reason);
}

TEST(Planner, SplitsWithinTheOperandsSizeAnd32Megabytes) {
  test::Random random(9);
  int split = 0;
  for (int drawn = 0; drawn < 2000; ++drawn) {
    const std::int64_t m = random.log_uniform(200, 50'000);
    const std::int64_t n = random.log_uniform(200, 50'000);
    const std::int64_t k = random.log_uniform(256, 100'000);
    const std::int64_t batch = random.log_uniform(1, 500);
    auto views = dense(Type::f32, m, n, k, batch);
    const bool shares_a = random.chance(0.3);
    if (shares_a) views[0].batch_stride[0] = 0;
    const SplitPlan plan = plan_split(problem_of(views), h100, ~std::size_t{0});
    if (plan.obstacle != nullptr) continue;
    ++split;
    ASSERT_LE(plan.scratch_bytes, 4 * k * (m * (shares_a ? 1 : batch) + n * batch) + 32'000'000);
    ASSERT_LE(plan.b.parts_at + 4 * n * k * plan.matrices_at_once, plan.scratch_bytes);
  }
  EXPECT_GT(split, 1000);
}

TEST(Planner, KeepsAShortResultInOneBlock) {
  for (std::int64_t m = 1; m <= 64; ++m) {
    const GemmProblem problem = problem_of(dense(Type::f64, m, 1, 1'000'000, 1));
    EXPECT_EQ(plan_skinny(problem, h100, ample.scratch_bytes).row_blocks, 1) << m;
  }
}

TEST(Problem, HalvesMeet) {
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
