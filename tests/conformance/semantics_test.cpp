// What BLAS promises about special coefficients and sizes, and our promises about precision.
#include <array>

#include "support/gemm_trial.hpp"
#include "support/random_case.hpp"
#include "support/typical_cases.hpp"

namespace cliffless::test {
namespace {

using Semantics = DeviceTest;

/// Many shapes, because BLAS libraries have many kernels and each must honour a zero.
std::vector<GemmCase> cases_with(Device device, double alpha, double beta) {
  return draw_cases(device, 30, [=](Random& random) {
    const Sizes sizes = random.pick({Sizes::small, Sizes::large, Sizes::large});
    const Layouts layouts = random.pick({Layouts::dense, Layouts::blas, Layouts::any});
    GemmCase gemm_case = random_case(random, sizes, layouts);
    if (random.chance(0.15)) gemm_case.n = 1;
    gemm_case.values = Values::exact;
    gemm_case.alpha = {.value = alpha, .on_device = random.chance(0.6)};
    gemm_case.beta = {.value = beta, .on_device = random.chance(0.6)};
    return gemm_case;
  });
}

TEST_P(Semantics, BetaZeroIgnoresNanInC) {
  EXPECT_TRUE(all_conform(device(), cases_with(device(), 2, 0)));
}

TEST_P(Semantics, AlphaZeroIgnoresNanInAAndB) {
  EXPECT_TRUE(all_conform(device(), cases_with(device(), 0, -1.5)));
}

TEST_P(Semantics, BothZeroGiveZeroFromNan) {
  EXPECT_TRUE(all_conform(device(), cases_with(device(), 0, 0)));
}

TEST_P(Semantics, AlphaZeroAndBetaOneKeepC) {
  std::vector<GemmCase> cases = typical_cases();
  for (GemmCase& gemm_case : cases) {
    gemm_case.alpha.value = 0;
    gemm_case.beta.value = 1;
  }
  EXPECT_TRUE(all_conform(device(), cases));
}

View<void> without_data(const View<void>& view) {
  cliffless_view raw = view.raw();
  raw.data = nullptr;
  return View<void>(raw);
}

TEST_P(Semantics, UnreadInputsMayBeNull) {
  for (GemmCase gemm_case : typical_cases()) {
    if (gemm_case.k > 0) gemm_case.alpha = {0};
    const GemmTrial trial(device(), gemm_case);
    gemm(context(), without_data(trial.a.view()), without_data(trial.b.view()), trial.c.view(),
         trial.options());
    EXPECT_TRUE(trial.is_right());
  }
}

TEST_P(Semantics, AnEmptySumScalesC) {
  const auto draw = [](Random& random) {
    GemmCase gemm_case = random_case(random, Sizes::any, Layouts::any);
    gemm_case.k = 0;
    return gemm_case;
  };
  EXPECT_TRUE(all_conform(device(), draw_cases(device(), 20, draw)));
}

TEST_P(Semantics, AnEmptyOutputSucceedsAndWritesNothing) {
  EXPECT_TRUE(all_conform(device(), {
                                        {.m = 0, .n = 3, .k = 4},
                                        {.m = 3, .n = 0, .k = 4, .batch = {5}},
                                        {.m = 0, .n = 0, .k = 0},
                                        {.m = 3, .n = 3, .k = 3, .batch = {0}},
                                        {.m = 100, .n = 100, .k = 100, .batch = {2, 0, 3}},
                                    }));
  const auto nothing = col_major(static_cast<float*>(nullptr), 0, 0);
  EXPECT_NO_THROW(gemm(context(), nothing, nothing, nothing));
}

TEST_P(Semantics, HalfTypesAccumulateInF32) {
  // Big terms come first and cancel last. Only a wide accumulator keeps the ones between them.
  for (const Type type : {Type::f16, Type::bf16}) {
    for (const auto& [m, n, k, count] :
         {std::array{3, 3, 3, 2000}, {16, 16, 64, 600}, {128, 128, 512, 1}, {8, 8, 16'384, 1}}) {
      GemmTrial trial(device(), {.type = type, .m = m, .n = n, .k = k, .batch = {count}});
      trial.a.assign([](std::int64_t, std::int64_t l) { return l == 0 ? 512.0 : 1.0; });
      trial.b.assign([last = k - 1](std::int64_t l, std::int64_t) {
        if (l == last) return -512.0 * 64;
        return l == 0 ? 64.0 : 1.0;
      });
      EXPECT_TRUE(trial.passes(context()));
    }
  }
}

TEST_P(Semantics, F32KeepsItsWholeSignificand) {
  // TF32 would round a's elements to 1, and the two terms would cancel.
  for (const auto& [side, count] : {std::array{4, 2000}, {32, 100}, {64, 9}, {256, 1}, {128, 3}}) {
    GemmTrial trial(device(), {.m = side, .n = side, .k = side, .batch = {count}});
    trial.a.assign([](std::int64_t, std::int64_t l) { return l == 0 ? 1 + 0x1p-23 : 1; });
    trial.b.assign([](std::int64_t l, std::int64_t) {
      return static_cast<double>(l == 0) - static_cast<double>(l == 1);
    });
    EXPECT_TRUE(trial.passes(context()));
  }
}

TEST_P(Semantics, TheSameCallGivesTheSameBits) {
  const auto draw = [](Random& random) { return random_case(random, Sizes::any, Layouts::any); };
  std::vector<GemmCase> cases = draw_cases(device(), 12, draw);
  for (const GemmCase& gemm_case : typical_cases()) cases.push_back(gemm_case);
  for (GemmCase& gemm_case : cases) {
    gemm_case.values = Values::real;
    GemmTrial trial(device(), gemm_case);
    ASSERT_TRUE(trial.passes(context()));
    const Elements first = trial.c.download();
    trial.c.restore();
    trial.run(context());
    EXPECT_EQ(trial.c.download().first_difference(first), -1) << trial.describe();
  }
}

TEST_P(Semantics, BlocksOfOneMatrixMayInterleave) {
  // The rows of one 6×2 matrix: a, then b, then c.
  std::array<float, 12> matrix = {1, 3, 5, 7, 0, 0, 2, 4, 6, 8, 0, 0};
  const Buffer buffer(device(), std::as_bytes(std::span(matrix)));
  const auto block = [&](int row) { return col_major(buffer.data<float>() + row, 2, 2, 6); };
  gemm(context(), block(0), block(2), block(4));
  buffer.read(std::as_writable_bytes(std::span(matrix)));
  EXPECT_EQ(matrix, (std::array<float, 12>{1, 3, 5, 7, 19, 43, 2, 4, 6, 8, 22, 50}));
}

CLIFFLESS_TEST_ON(Semantics, Device::cpu, Device::cuda);

}  // namespace
}  // namespace cliffless::test
