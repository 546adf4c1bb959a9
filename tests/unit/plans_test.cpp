// What every plan that an algorithm accepts must hold to, on any card. A profile can name any of
// them.
#include <gtest/gtest.h>

#include <bit>

#include "gemm/chunked/plan.hpp"
#include "gemm/direct/plan.hpp"
#include "gemm/gemv/plan.hpp"
#include "gemm/low_rank/plan.hpp"
#include "gemm/persistent/plan.hpp"
#include "gemm/skinny/plan.hpp"
#include "gemm/split/plan.hpp"
#include "gemm/staged/plan.hpp"
#include "gemm/warpgroup/plan.hpp"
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

GemmProblem random_large_problem(test::Random& random) {
  GemmProblem problem =
      with_random_layouts(random, random.log_uniform(2, 3000), random.log_uniform(2, 3000),
                          random.log_uniform(2, 30'000), random.log_uniform(1, 999));
  if (random.chance(0.2)) problem.a.row_stride *= 2, problem.a.col_stride *= 2;
  return problem;
}

GemmProblem random_layer(test::Random& random) {
  return with_random_layouts(random, random.log_uniform(1, 128), random.log_uniform(100, 1 << 24),
                             random.log_uniform(1, 128), 1);
}

GemmProblem random_gemv(test::Random& random) {
  const std::int64_t m = random.log_uniform(1, 10'000'000);
  return with_random_layouts(random, m, 1, random.log_uniform(1, 2'000'000'000 / m),
                             random.pick({1, 1, 5}));
}

int end_of(const Staging& staging, const StagedPlan& plan) {
  return staging.offset + region_bytes(staging, plan.matrices_per_block);
}

void expect_sound(const StagedPlan& plan, const GemmProblem& problem, const Card& card) {
  const Tile tile = tiles.at(plan.tile);
  EXPECT_TRUE(is_built(problem.type, plan.tile));
  EXPECT_TRUE(tile.unit == Unit::fma || card.has_mma_for(problem.type));
  EXPECT_FALSE(tile.unit == Unit::aligned && problem.has_wide_c);
  EXPECT_EQ(plan.bulk, card.has_bulk_copies());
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
    const int items =
        (staging.one_by_one || staging.matrix_pitch == 0 ? 1 : plan.matrices_per_block) *
        staging.items_per_matrix;
    for (const Walk& walk : {staging.body, staging.edges}) {
      EXPECT_TRUE(walk.items_at_once == items || walk.global_step % vector_bytes == 0);
    }
  }
}

void expect_sound(const ChunkedPlan& plan, const GemmProblem& given, const Card& card) {
  const GemmProblem problem = given.n == 1 ? transposed(given) : given;
  const GemmProblem chunks = in_chunks(given).value_or(given);
  expect_sound(plan.staged, chunks, card);
  const Staging& b = plan.staged.transposed ? plan.staged.a : plan.staged.b;
  const auto bytes_copied = [&](const Staging& x) {
    return (chunks.batch.total - 1) * x.matrix_stride + x.line_bytes - x.missing_bytes;
  };
  EXPECT_EQ(bytes_copied(b),
            (reach_of(problem.b, problem.k, problem.n, {}).highest + 1) * size_of(problem.type));
  EXPECT_EQ(bytes_copied(plan.staged.c), problem.m * problem.n * size_of(problem.c_type()));
}

void expect_sound(const DirectPlan& plan, const GemmProblem& problem, const Card& card) {
  EXPECT_TRUE(card.has_mma_for(problem.type));
  EXPECT_LT(plan.tile, direct_tile_count(problem.type));
  const Tile tile = direct_tiles.at(plan.tile);
  EXPECT_EQ(plan.row_tiles, ceil_div(problem.m, tile.rows));
  EXPECT_EQ(plan.col_tiles, ceil_div(problem.n, tile.cols));
  EXPECT_EQ(plan.tiles, problem.batch.total * plan.row_tiles * plan.col_tiles * plan.k_splits);
  EXPECT_LE(plan.tiles_per_block * plan.k_slices, direct_max_warps);
  EXPECT_EQ(plan.k_splits,
            ceil_div(problem.k, plan.cluster_blocks * plan.k_slices * plan.slice_depth));
  EXPECT_LT((plan.k_slices - 1) * plan.slice_depth, problem.k);
  EXPECT_TRUE(plan.k_splits == 1 ||
              (problem.batch.total == 1 && !problem.a.indirect && !problem.b.indirect));
  EXPECT_LE(plan.cluster_blocks, direct_max_cluster_blocks);
  EXPECT_TRUE(plan.cluster_blocks == 1 || plan.tiles_per_block == 1);
  // For its Divisors.
  EXPECT_LT(std::int64_t{plan.tiles} * std::max(plan.row_tiles, plan.col_tiles), 1L << 31);
}

void expect_sound(const LowRankPlan& plan, const GemmProblem& problem, const Card& card) {
  const int bytes = size_of(problem.type);
  const int most_shift = plan.alignment == sector_bytes ? sector_bytes - bytes : 0;
  EXPECT_TRUE(card.has_mma_for(problem.type) && problem.k <= low_rank_longest_k);
  EXPECT_EQ(plan.period * problem.c.col_stride * bytes % sector_bytes, 0);
  EXPECT_TRUE(most_shift > 0 || (plan.period == 1 && problem.c.alignment == vector_bytes));
  EXPECT_GE(std::int64_t{plan.row_tiles} * low_rank_column_bytes, problem.m * bytes + most_shift);
  EXPECT_GE(std::int64_t{plan.walks} * plan.steps * low_rank_columns * plan.period, problem.n);
  EXPECT_EQ(plan.warps, problem.batch.total * plan.row_tiles * plan.period * plan.walks);
}

void check_warps(const GemmProblem& problem, const GeneralPlan& plan, const Card& card) {
  const GeneralShape& shape = plan.shape;
  const WarpShape warp = warp_shapes(problem.type)[shape.warp_shape];
  EXPECT_EQ(warp.tile.unit == Unit::tensor, card.has_mma_for(problem.type));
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

void expect_sound(const GeneralPlan& plan, const GemmProblem& problem, const Card& card) {
  const GeneralShape& shape = plan.shape;
  EXPECT_LE(plan.shared_bytes, card.shared_bytes_per_block);
  EXPECT_TRUE(plan.c.lines_are_rows);
  EXPECT_LT((shape.k_splits - 1) * plan.split_steps, plan.steps);
  EXPECT_GE(std::int64_t{plan.steps} * shape.depth, problem.k);
  EXPECT_TRUE(shape.stages > 1 || plan.split_steps == 1);
  (shape.warpgroups > 0 ? check_warpgroups : check_warps)(transposed(problem), plan, card);
}

void expect_sound(const PersistentPlan& plan, const GemmProblem& problem, const Card& card) {
  const int bytes = size_of(problem.type);
  EXPECT_TRUE(card.has_warpgroup_products && card.has_mma_for(problem.type));
  EXPECT_LE(plan.shared_bytes, card.shared_bytes_per_block);
  EXPECT_GE(plan.shared_bytes, plan.c_at() + vector_bytes - bytes + plan.rows * plan.c.row_pitch);
  EXPECT_TRUE(plan.stages >= 2 && plan.stages <= persistent_max_stages);
  EXPECT_EQ(plan.c_at() % vector_bytes, 0);
  EXPECT_TRUE(plan.c.lines_are_rows && plan.c.copy != BlockTile::Copy::elements);
  EXPECT_EQ((plan.c.line_pitch - plan.c.line_stride) % vector_bytes, 0);
  EXPECT_LE(plan.rows, plan.row_warps.value() * persistent_mmas * persistent_mma.rows);
  EXPECT_LE(plan.cols, plan.col_warps.value() * persistent_mmas * persistent_mma.cols);
  EXPECT_EQ(std::int64_t{plan.whole_steps} * step_bytes / bytes + plan.last_depth, problem.k);
}

void expect_sound(const GemvPlan& plan, const GemmProblem& given, const Card& /*card*/) {
  const GemmProblem problem = problem_for(plan, given);
  EXPECT_LT(static_cast<int>(plan.rows), row_kinds(problem.type));
  EXPECT_LE(plan.row_threads * plan.k_threads, gemv_max_threads(plan.rows));
  EXPECT_TRUE(!plan.along_k || std::has_single_bit(static_cast<unsigned>(plan.k_threads)));
  EXPECT_GE(plan.row_blocks * plan.row_threads * count_of(plan.rows), problem.m);
  EXPECT_GE(plan.k_splits * plan.split_length, problem.k);
}

void expect_sound(const SkinnyPlan& plan, const GemmProblem& given, const Card& card) {
  const GemmProblem problem = plan.transposed ? transposed(given) : given;
  const Tile tile = skinny_tiles(problem.type).at(plan.tile);
  ASSERT_LE(plan.shared_bytes, card.shared_bytes_per_block);
  ASSERT_TRUE(tile.unit == Unit::fma || card.has_mma_for(problem.type));
  ASSERT_TRUE(plan.threads <= skinny_max_threads && plan.threads % warp_size == 0);
  ASSERT_GE(plan.row_tiles.value() * tile.rows, plan.rows);
  ASSERT_GE(plan.col_tiles.value() * tile.cols, plan.cols);
  ASSERT_GE(plan.col_blocks * plan.cols, problem.n);
  if (plan.axis == Axis::m) {
    ASSERT_GE(plan.row_blocks * plan.steps * plan.rows, problem.m);
    return;
  }
  ASSERT_GE(plan.row_blocks * plan.rows, problem.m);
  ASSERT_GE(std::int64_t{plan.steps} * plan.depth, problem.k);
  ASSERT_GE(plan.k_slices.value() * plan.slice_depth, plan.depth);
  ASSERT_LE(
      plan.k_slices.value() * plan.row_tiles.value() * plan.col_tiles.value() * tile.threads(),
      plan.threads);
  ASSERT_TRUE(plan.steps == 1 || plan.depth * size_of(problem.type) % vector_bytes == 0);
}

/// Tries random configurations, until 5,000 have been accepted.
template <class Plan>
void check_plans(const char* name, GemmProblem (*draw)(test::Random&)) {
  const Algorithm& algorithm = *algorithms()[algorithm_named(name).value_or(0)];
  const Profile profile = built_in_profile(h100);
  test::Random random(1);
  int accepted = 0;
  for (int trial = 0; accepted < 5000 && !testing::Test::HasFailure(); ++trial) {
    ASSERT_LT(trial, 500'000);
    const GemmProblem problem = draw(random);
    const Card& card = all_cards.at(trial % all_cards.size());
    const Estimator estimator(profile, card);
    const std::size_t scratch = random.pick({0, 4096, 24 << 20});
    const Request request{problem, card, estimator, scratch, scratch};
    const auto planner = algorithm.begin(request);
    for (int i = 0; planner && i < 4; ++i) {
      const auto configuration = static_cast<int>(random.uniform(0, algorithm.configurations - 1));
      Features features;
      if (!planner->weigh(configuration, features)) continue;
      ++accepted;
      const auto launch = planner->launch(configuration);
      SCOPED_TRACE(describe(problem) + ": " + launch->describe());
      EXPECT_GT(estimator(algorithm, features), 0);
      EXPECT_LE(launch->most_scratch_bytes(), scratch);
      expect_sound(dynamic_cast<const LaunchWith<Plan>&>(*launch).plan(), problem, card);
    }
  }
}

TEST(Plans, Staged) { check_plans<StagedPlan>("staged", random_small_problem); }
TEST(Plans, Chunked) { check_plans<ChunkedPlan>("chunked", random_layer); }
TEST(Plans, DirectForSmallProducts) { check_plans<DirectPlan>("direct", random_small_problem); }
TEST(Plans, DirectForSkinnyProducts) { check_plans<DirectPlan>("direct", random_skinny_problem); }
TEST(Plans, LowRank) { check_plans<LowRankPlan>("low_rank", random_skinny_problem); }
TEST(Plans, General) { check_plans<GeneralPlan>("general", random_large_problem); }
TEST(Plans, Warpgroup) { check_plans<GeneralPlan>("warpgroup", random_large_problem); }
TEST(Plans, Persistent) { check_plans<PersistentPlan>("persistent", random_large_problem); }
TEST(Plans, Gemv) { check_plans<GemvPlan>("gemv", random_gemv); }
TEST(Plans, Skinny) { check_plans<SkinnyPlan>("skinny", random_skinny_problem); }

/// Null if the algorithm cannot serve.
std::shared_ptr<const Launch> best_of(const char* name, const GemmProblem& problem) {
  Resources resources = ample;
  resources.forced = parse_forced(name);
  const auto choice = selector_for(h100).choose(problem, resources);
  return choice->algorithm().name == std::string_view(name) ? choice->route.launch : nullptr;
}

TEST(Plans, LeaveAMatrixThatSpansOver2GiBToOthersThanDirect) {
  auto views = dense(Type::f32, 8, 8, 8, 1);
  views[0].col_stride = 1 << 20;
  EXPECT_TRUE(best_of("direct", problem_of(views)));
  views[0].col_stride = 1 << 27;
  EXPECT_FALSE(best_of("direct", problem_of(views)));
}

TEST(Plans, KeepFromWarpgroupsTheStridesThatTheyCannotFollow) {
  auto views = dense(Type::f16, 301, 301, 301, 200);
  EXPECT_TRUE(best_of("warpgroup", problem_of(views)));
  for (const std::int64_t stride : {-301L, 0L, (1L << 24) + 1}) {
    views[0].col_stride = stride;
    EXPECT_FALSE(best_of("warpgroup", problem_of(views))) << stride;
  }
}

/// tests/conformance/skinny_test.cpp counts on it.
TEST(Plans, GiveASkinnyBlockSeveralStepsDownALargeProduct) {
  int most_steps = 0;
  for (const GemmProblem& problem :
       {problem_of(dense(Type::f32, 320'805, 3, 32, 1), {.beta = 0.5}),
        problem_of(dense(Type::f32, 1165, 8377, 3, 1), {.beta = 0.5}),
        problem_of(dense(Type::f64, 16'759, 291, 5, 1)),
        problem_of(dense(Type::f16, 591, 26'775, 2, 1), {.beta = 0.5})}) {
    const auto launch = best_of("skinny", problem);
    most_steps =
        std::max(most_steps, dynamic_cast<const LaunchWith<SkinnyPlan>&>(*launch).plan().steps);
  }
  EXPECT_GT(most_steps, 3);
}

TEST(Plans, SplitWithinTheOperandsSizeAnd32Megabytes) {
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

}  // namespace
}  // namespace cliffless::plan
