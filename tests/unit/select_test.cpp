// Who serves a product, with the built-in profiles. The cases are those that no fit could turn.
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <set>

#include "gemm/size_class.hpp"
#include "planned_problems.hpp"
#include "tuning/cases.hpp"
#include "tuning/field.hpp"

namespace cliffless::plan {
namespace {

std::string kernel_for(const Selector& selector, const GemmProblem& problem,
                       const Resources& resources = ample) {
  return selector.choose(problem, resources)->algorithm().name;
}

TEST(Select, KeepsItsPromisesOfMemoryOnEveryCard) {
  for (const Card& card : all_cards) {
    const Selector selector = selector_for(card);
    test::Random random(1);
    for (int trial = 0; trial < 300; ++trial) {
      const std::int64_t most = random.pick({64, 3000});
      const GemmProblem problem =
          with_random_layouts(random, random.log_uniform(1, most), random.log_uniform(1, most),
                              random.log_uniform(1, most), random.log_uniform(1, 10'000));
      const std::size_t scratch = random.pick({0, 4096, 4 << 20});
      const Resources resources{scratch, scratch,
                                random.pick({ample.has_cublas, without_cublas.has_cublas})};
      const auto choice = selector.choose(problem, resources);
      SCOPED_TRACE(describe(problem));
      ASSERT_LE(most_scratch_bytes(problem, choice->route), most == 64 ? 0 : scratch);
      ASSERT_TRUE(!choice->algorithm().uses_cublas || (most > 64 && resources.has_cublas()));
    }
  }
}

TEST(Select, TakesCublasCliffsAndLeavesItsPeaksOnEveryCard) {
  for (const Card& card : all_cards) {
    const Selector selector = selector_for(card);
    SCOPED_TRACE(card.multiprocessors);
    const auto wins = [&](Type type, std::int64_t side, std::int64_t batch) {
      return selector.choose(problem_of(dense(type, side, side, side, batch)), ample)->beats_cublas;
    };
    EXPECT_TRUE(wins(Type::f32, 3, 1'000'000));
    EXPECT_TRUE(wins(Type::f16, 5, 1'000'000));
    EXPECT_TRUE(wins(Type::c64, 3, 1'000'000));
    for (const Type type : all_types) {
      EXPECT_FALSE(wins(type, 4096, 1));
      EXPECT_EQ(kernel_for(selector, problem_of(dense(type, 4096, 4096, 4096, 1))), "cublas");
    }
  }
}

TEST(Select, KeepsF32FromTensorCoresWhereF64IsSlow) {
  for (const Card& card : {h20, rtx_5090}) {
    const Selector selector = selector_for(card);
    for (const std::int64_t side : {8, 32, 64, 100}) {
      const auto choice =
          selector.choose(problem_of(dense(Type::f32, side, side, side, 40)), without_cublas);
      EXPECT_STRNE(choice->algorithm().name, "direct");
      EXPECT_EQ(choice->route.launch->describe().find("tensor"), std::string::npos);
    }
  }
}

TEST(Select, TakesFewerCallsOnACardThatIsNotTuned) {
  const Selector tuned = selector_for(h100, true);
  const Selector untuned = selector_for(h100);
  Random random(1);
  int given_up = 0;
  for (int trial = 0; trial < 500; ++trial) {
    const GemmProblem problem = draw_case(random, h100, SIZE_MAX);
    const bool wins = tuned.choose(problem, ample)->beats_cublas;
    const bool still_wins = untuned.choose(problem, ample)->beats_cublas;
    ASSERT_TRUE(wins || !still_wins) << describe(problem);
    given_up += wins != still_wins ? 1 : 0;
  }
  EXPECT_GT(given_up, 10);
}

TEST(Select, FindsNearlyTheBestOfAllPlansInAShortlist) {
  for (const Card& card : {h100, portable(h100)}) {
    const Selector selector = selector_for(card, true);
    const Estimator estimator(selector.evidence().profile, card);
    Random random(7);
    constexpr int trials = 100;
    double sum = 0;
    for (int trial = 0; trial < trials; ++trial) {
      const GemmProblem problem = draw_case(random, card, SIZE_MAX);
      sum += std::max(selector.choose(problem, ample)->microseconds /
                          Field(problem, card, estimator).least_microseconds(),
                      1.0);
    }
    EXPECT_LT(sum / trials, 1.03);
  }
}

TEST(Select, FoldsABatchThatSharesAMatrix) {
  auto views = dense(Type::bf16, 4096, 1, 4096, 384);
  views[0].batch_stride[0] = 0;
  for (const Card& card : all_cards) {
    const auto choice = selector_for(card).choose(problem_of(views), ample);
    EXPECT_EQ(choice->route.form, Form::folded);
    EXPECT_TRUE(choice->beats_cublas) << card.multiprocessors;
  }
}

TEST(Select, GathersAVectorWhoseElementsLieFarApart) {
  auto views = dense(Type::f32, 8192, 1, 8192, 1);
  views[0] = cliffless_transposed(views[0]);
  views[1].row_stride = 1000;
  EXPECT_EQ(selector_for(h100, true).choose(problem_of(views), without_cublas)->route.form,
            Form::gathered);
}

TEST(Select, GivesCublasOnlyWhatItCanTake) {
  const Selector selector = selector_for(h100, true);
  auto views = dense(Type::f64, 3072, 3072, 3072, 2);
  EXPECT_EQ(kernel_for(selector, problem_of(views)), "cublas");
  EXPECT_EQ(kernel_for(selector, problem_of(views), without_cublas), "persistent");
  const GemmOptions on_the_device{.alpha = on_device(static_cast<const double*>(address(4)))};
  EXPECT_EQ(kernel_for(selector, problem_of(views, on_the_device)), "cublas");
  EXPECT_EQ(kernel_for(selector, problem_of(views, on_the_device), {256, 256, ample.has_cublas}),
            "persistent");
  views[0].row_stride = 2;
  views[0].col_stride = 2 * 3072;
  EXPECT_EQ(kernel_for(selector, problem_of(views)), "packed");
  EXPECT_EQ(kernel_for(selector, problem_of(views, on_the_device)), "persistent");
}

TEST(Select, CopiesForCublasWhatItCannotConjugate) {
  const Selector selector = selector_for(h100, true);
  auto views = dense(Type::c64, 3000, 3000, 3000, 1);
  views[0] = cliffless_adjoint(views[0]);
  EXPECT_EQ(kernel_for(selector, problem_of(views)), "cublas");
  views[1] = cliffless_conjugated(views[1]);
  for (const std::string name : {"cublas", "packed"}) {
    Resources resources = ample;
    resources.forced = parse_forced(name);
    EXPECT_EQ(kernel_for(selector, problem_of(views), resources) == name, name == "packed");
  }
}

TEST(Select, SaysWhenCublasGetsAProductInPieces) {
  Resources resources = ample;
  resources.forced = parse_forced("cublas");
  const auto goes_in_pieces = [&](std::int64_t batch, const GemmOptions& options) {
    const GemmProblem problem = problem_of(dense(Type::f32, 100, 100, 100, batch), options);
    return selector_for(h100).choose(problem, resources)->route.launch->goes_in_pieces();
  };
  EXPECT_FALSE(goes_in_pieces(65'535, {}));
  EXPECT_TRUE(goes_in_pieces(65'536, {}));
  const GemmOptions saves_c{.alpha = on_device(static_cast<const float*>(address(4))), .beta = 1};
  EXPECT_FALSE(goes_in_pieces(100, saves_c));
  EXPECT_TRUE(goes_in_pieces(1000, saves_c));
}

TEST(Select, KeepsFromCublasTheEpiloguesThatItGetsWrong) {
  Resources resources = ample;
  resources.forced = parse_forced("cublas");
  const auto can_serve = [&](Type type, std::int64_t side, Activation activation) {
    const GemmProblem problem =
        problem_of(dense(type, side, side, side, 1), {.activation = activation});
    return kernel_for(selector_for(h100), problem, resources) == "cublas";
  };
  EXPECT_TRUE(can_serve(Type::f16, 1024, Activation::relu));
  EXPECT_FALSE(can_serve(Type::f16, 1026, Activation::relu));
  EXPECT_TRUE(can_serve(Type::f64, 1024, Activation::relu));
  EXPECT_FALSE(can_serve(Type::f64, 1024, Activation::gelu));
}

TEST(Select, KeepsABiasAlongRowsFromCublas) {
  const Selector selector = selector_for(h100, true);
  const GemmProblem plain = problem_of(dense(Type::bf16, 4096, 4096, 4096, 1));
  GemmProblem problem = plain;
  problem.bias = {.data = address(4), .alignment = 16, .row_stride = 1};
  EXPECT_EQ(kernel_for(selector, problem), "cublas");
  std::swap(problem.bias.row_stride, problem.bias.col_stride);
  EXPECT_FALSE(selector.choose(problem, ample)->algorithm().uses_cublas);
}

TEST(Select, LetsASizeClassTurnAwayOnlyFewWinners) {
  const Selector selector = selector_for(h100, true);
  Random random(3);
  int winners = 0, turned_away = 0, spared = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    const GemmProblem problem = draw_case(random, h100, SIZE_MAX);
    const auto own = selector.choose(problem, ample);
    const auto answer = selector.compare(problem, ample);
    ASSERT_TRUE(answer == own || !answer->beats_cublas) << describe(problem);
    winners += int{own->beats_cublas};
    turned_away += int{own->beats_cublas && answer != own};
    spared += int{answer != own};
  }
  EXPECT_LT(turned_away, winners / 100);
  EXPECT_GT(spared, 50);
}

TEST(SizeClass, KeepsAlignmentAndDenseLayouts) {
  std::set<ProblemKey> classes;
  for (std::int64_t n = 65; n < 4096; ++n) {
    const auto x = representative_of(problem_of(dense(Type::f16, 24, n, 512, 8)));
    if (!x) FAIL() << n;
    ASSERT_EQ(std::gcd(x->n, 8), std::gcd(n, 8));
    ASSERT_NEAR(std::log2(1.0 * x->n / n), 0, 0.5);
    ASSERT_EQ(key_of(*x), key_of(problem_of(dense(Type::f16, 24, x->n, 512, 8))));
    if (n % 32 != 0) classes.insert(key_of(*x));
  }
  EXPECT_LE(classes.size(), 6 * 2 * 4U);

  auto padded = dense(Type::f16, 101, 101, 101, 1);
  padded[0].col_stride = 104;
  EXPECT_FALSE(representative_of(problem_of(padded)));
}

TEST(Select, ComparesWithTf32WhereCublasMayUseIt) {
  GemmProblem problem =
      problem_of(dense(Type::f32, 4096, 4096, 4096, 1), {.precision = Precision::split});
  const Selector selector = selector_for(h100, true);
  EXPECT_TRUE(selector.choose(problem, ample)->beats_cublas);
  problem.allows_tf32 = true;
  EXPECT_FALSE(selector.choose(problem, ample)->beats_cublas);
  EXPECT_EQ(kernel_for(selector, problem), "split");
}

TEST(Select, SplitsOnlyWhereAskedAndAble) {
  const auto splits = [](Type type, std::int64_t k, Precision precision, const Card& card = h100) {
    return kernel_for(selector_for(card), problem_of(dense(type, 4096, 4096, k, 1),
                                                     {.precision = precision})) == "split";
  };
  EXPECT_TRUE(splits(Type::f32, 2048, Precision::split));
  EXPECT_FALSE(splits(Type::f32, 2048, Precision::plain));
  EXPECT_FALSE(splits(Type::f64, 2048, Precision::split));
  EXPECT_FALSE(splits(Type::f32, 255, Precision::split));
  EXPECT_FALSE(splits(Type::f32, 2048, Precision::split, b200));
  EXPECT_FALSE(splits(Type::f32, 2048, Precision::split, portable(h100)));
}

TEST(Select, PrefersAGridThatCanBeLaunched) {
  auto views = dense(Type::f64, 1, 1, 192, 2'200'000'000);
  views[0].batch_stride[0] = views[1].batch_stride[0] = 1;
  EXPECT_EQ(kernel_for(selector_for(h100), problem_of(views), without_cublas), "staged");
}

TEST(Select, RefusesASumWhoseStepsCannotBeCounted) {
  const auto repeated = [](std::int64_t side, int log_k) {
    auto views = dense(Type::f64, side, side, std::int64_t{1} << log_k, 1);
    views[0].col_stride = views[1].row_stride = views[1].col_stride = 0;
    return problem_of(views);
  };
  const Selector selector = selector_for(h100);
  EXPECT_EQ(kernel_for(selector, repeated(65, 36)), "general");
  EXPECT_THROW(kernel_for(selector, repeated(65, 40)), Error);
  EXPECT_THROW(kernel_for(selector, repeated(8, 48)), Error);
}

TEST(Select, ForcesAnAlgorithmWhereItCanServe) {
  const Selector selector = selector_for(h100);
  const GemmProblem problem = problem_of(dense(Type::f16, 70, 20, 71, 10));
  Resources resources = ample;
  for (const std::string name : {"cublas", "direct", "staged", "skinny", "general", "warpgroup"}) {
    for (const char* suffix : {"", ":any"}) {
      resources.forced = parse_forced(name + suffix);
      EXPECT_EQ(kernel_for(selector, problem, resources), name);
    }
  }
  resources.forced = parse_forced("gemv");
  EXPECT_EQ(kernel_for(selector, problem, resources), kernel_for(selector, problem));
  EXPECT_THROW(parse_forced("Staged"), Error);
}

TEST(Select, FollowsAMeasurementIfItsWinnerIsLegal) {
  const GemmProblem problem = problem_of(dense(Type::f32, 100, 20, 100, 10));
  const auto choose = [&](const char* name, double microseconds) {
    Profile profile = built_in_profile(h100);
    profile.calls[key_of(problem)] = {
        50, {{Form::as_given, {algorithm_named(name).value_or(0), 0}, microseconds}}};
    return *Selector({h100, profile, true, ""}).choose(problem, ample);
  };
  EXPECT_STREQ(choose("skinny", 49).algorithm().name, "skinny");
  EXPECT_TRUE(choose("skinny", 49).beats_cublas);
  EXPECT_FALSE(choose("skinny", 51).beats_cublas);
  EXPECT_STRNE(choose("gemv", 1).algorithm().name, "gemv");
}

}  // namespace
}  // namespace cliffless::plan
