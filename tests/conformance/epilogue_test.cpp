// A bias, an activation and a wide c, in every algorithm.
#include "support/algorithm_test.hpp"

namespace cliffless::test {
namespace {

constexpr std::array activations = {Activation::none, Activation::relu, Activation::gelu};
constexpr std::array directions = {Bias::column, Bias::row};

class Epilogue : public AlgorithmTest {
 protected:
  /// Every bias with every activation, in each type. Half of the 16-bit ones have a wide c.
  static std::vector<GemmCase> epilogues_in(std::initializer_list<Type> types, Random& random,
                                            const GemmCase& shape) {
    std::vector<GemmCase> cases;
    for (const Type type : types) {
      for (const Bias bias : {Bias::none, Bias::column, Bias::row}) {
        for (const Activation activation : activations) {
          GemmCase x = varied(random, shape);
          x.type = type;
          x.bias = bias;
          x.bias_layout = random_bias_layout(random);
          x.activation = activation;
          x.has_wide_c =
              (bias == Bias::none && activation == Activation::none) || random.chance(0.5);
          x.beta.is_f16 = random.chance(0.5);
          // GELU bends only near 0.
          if (activation == Activation::gelu) x.alpha.value /= x.k > 100 ? 256 : 16;
          cases.push_back(x);
        }
      }
    }
    return cases;
  }

  static std::vector<GemmCase> epilogues(Random& random, const GemmCase& shape) {
    return epilogues_in({Type::f32, Type::f64, Type::f16, Type::bf16}, random, shape);
  }

  static std::vector<GemmCase> cublas_epilogues(Random& random, const GemmCase& shape) {
    std::vector<GemmCase> cases = epilogues(random, shape);
    for (GemmCase& x : cases) x = with_cublas_epilogue(x);
    return cases;
  }
};

TEST_P(Epilogue, Direct) { expect_served_by("direct", epilogues); }
TEST_P(Epilogue, Staged) { expect_served_by("staged", epilogues); }
TEST_P(Epilogue, Gemv) { expect_served_by("gemv", epilogues); }
TEST_P(Epilogue, Skinny) { expect_served_by("skinny", epilogues); }
TEST_P(Epilogue, General) { expect_served_by("general", epilogues); }
TEST_P(Epilogue, Cublas) {
  expect_served_by("cublas", [](Random& random, const GemmCase& shape) {
    std::vector<GemmCase> cases = cublas_epilogues(random, shape);
    // Misaligned 16-bit floats go through copies.
    std::erase_if(cases, [](const GemmCase& x) { return size_of(x.type) == 2 && x.m % 8 != 0; });
    return cases;
  });
}
TEST_P(Epilogue, Packed) { expect_served_by("packed", cublas_epilogues); }

TEST_P(Epilogue, Warpgroup) {
  expect_served_by("warpgroup", [](Random& random, const GemmCase& shape) {
    return epilogues_in({Type::f16, Type::bf16}, random, shape);
  });
}

TEST_P(Epilogue, Persistent) {
  expect_served_by("persistent", [](Random& random, const GemmCase& shape) {
    return epilogues_in({Type::f32, Type::f64}, random, shape);
  });
}

/// Those that cuBLAS cannot do must go elsewhere.
TEST_P(Epilogue, LargeProductsWithAnyBias) {
  Random random = random_for_this_test();
  EXPECT_TRUE(all_conform(device(), epilogues(random, {.m = 264, .n = 200, .k = 136})));
}

/// A batch that shares an operand is folded into one product. A bias along the side that grows
/// must start again with each matrix.
TEST_P(Epilogue, ABatchWithASharedOperand) {
  constexpr Layout shared = {.repeated = batch_axes};
  constexpr Layout by_rows = {.transposed = true};
  std::vector<GemmCase> cases;
  for (GemmCase x :
       {GemmCase{.m = 100, .n = 3, .k = 70, .batch = {41}, .a = shared},
        GemmCase{.m = 100, .n = 1, .k = 70, .batch = {41}, .a = shared},
        GemmCase{.m = 1, .n = 100, .k = 70, .batch = {41}, .b = shared},
        GemmCase{
            .m = 5, .n = 80, .k = 9, .batch = {7, 6}, .a = by_rows, .b = shared, .c = by_rows}}) {
    for (const Bias bias : directions) {
      x.bias = bias;
      cases.push_back(x);
    }
  }
  EXPECT_TRUE(all_conform(device(), cases));
  if (device() == Device::cpu) return;
  for (const char* algorithm : {"skinny", "general"})
    EXPECT_TRUE(all_served_by(algorithm, device(), cases));
}

/// Without an epilogue there would be nothing to do.
TEST_P(Epilogue, AppliesToAnEmptySumWithABetaOfOne) {
  Random random = random_for_this_test();
  for (const GemmCase& shape :
       {GemmCase{.m = 5, .n = 3, .k = 4, .batch = {300}}, GemmCase{.m = 130, .n = 70, .k = 90}}) {
    std::vector<GemmCase> cases = epilogues(random, shape);
    for (GemmCase& x : cases) {
      x.beta.value = 1;
      if (random.chance(0.3)) {
        x.k = 0;
      } else {
        x.alpha = {0, random.chance(0.5)};
      }
    }
    EXPECT_TRUE(all_conform(device(), cases));
  }
}

TEST_P(Epilogue, AWideCHoldsWhatF16CannotHold) {
  for (const auto& [side, k] : {std::array{4, 4}, {100, 200}, {8, 20'000}}) {
    GemmTrial trial(device(),
                    {.type = Type::f16, .m = side, .n = side, .k = k, .has_wide_c = true});
    trial.a.assign([](std::int64_t, std::int64_t l) { return l == 0 ? 1024.0 : 1.0; });
    trial.b.assign([](std::int64_t l, std::int64_t) { return l == 0 ? 1024.0 : 1.0; });
    EXPECT_TRUE(trial.passes(context()));
  }
}

/// A check by hand, which does not rest on the reference.
TEST_P(Epilogue, ALayerOfTwoNeurons) {
  std::array<float, 10> values = {1, 2, /* b */ 1, -2, /* bias */ 0, -1, /* c */ 0, 0, 0, 0};
  const Buffer memory(device(), std::as_bytes(std::span(values)));
  auto* data = memory.data<float>();
  const auto layer = [&](const View<float>& bias, Activation activation) {
    gemm(context(), col_major(data, 2, 1), col_major(data + 2, 1, 2), col_major(data + 6, 2, 2),
         {.bias = bias, .activation = activation});
    memory.read(std::as_writable_bytes(std::span(values)));
    return std::vector(values.begin() + 6, values.end());
  };
  const View<float> bias = column(data + 4, 2);
  EXPECT_EQ(layer(bias, Activation::none), (std::vector<float>{1, 1, -2, -5}));
  EXPECT_EQ(layer(bias.transposed(), Activation::relu), (std::vector<float>{1, 2, 0, 0}));
  const std::vector<float> bent = layer(bias, Activation::gelu);
  EXPECT_NEAR(bent[0], 0.841192, 1e-6);  // by erf it would be 0.841345
  EXPECT_NEAR(bent[2], -0.045402, 1e-6);
}

CLIFFLESS_TEST_ON(Epilogue, Device::cpu, Device::cuda);

}  // namespace
}  // namespace cliffless::test
