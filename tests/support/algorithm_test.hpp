// Tests of a feature in every algorithm and on the CPU.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "support/forced.hpp"

namespace cliffless::test {

/// Quick, ragged products that between them take the algorithm's ways through a product: either
/// side the longer, a batch, and a k that is long enough to be split.
inline std::vector<GemmCase> shapes_for(const std::string& algorithm) {
  const std::map<std::string, std::vector<GemmCase>> shapes = {
      {"direct",
       {{.m = 13, .n = 9, .k = 21, .batch = {7}},
        {.m = 70, .n = 45, .k = 33},
        {.m = 20, .n = 12, .k = 600}}},
      {"staged",
       {{.m = 3, .n = 3, .k = 3, .batch = {2001}},
        {.m = 16, .n = 16, .k = 16, .batch = {101}},
        {.m = 7, .n = 22, .k = 13, .batch = {150}},
        {.m = 1, .n = 9, .k = 5, .batch = {500}}}},
      {"gemv",
       {{.m = 300, .n = 1, .k = 70, .batch = {2}},
        {.m = 1, .n = 300, .k = 70},
        {.m = 5, .n = 1, .k = 30'000},
        {.m = 17'000, .n = 1, .k = 6}}},
      {"skinny",
       {{.m = 3001, .n = 7, .k = 9},
        {.m = 6, .n = 3001, .k = 11, .batch = {2}},
        {.m = 7, .n = 9, .k = 12'000},
        {.m = 200, .n = 12, .k = 700}}},
      {"general",
       {{.m = 131, .n = 70, .k = 45, .batch = {2}},
        {.m = 64, .n = 136, .k = 48},
        {.m = 40, .n = 50, .k = 1500}}},
      {"warpgroup", {{.m = 131, .n = 70, .k = 141, .batch = {2}}, {.m = 96, .n = 200, .k = 192}}},
      {"persistent", {{.m = 131, .n = 70, .k = 45, .batch = {2}}, {.m = 96, .n = 200, .k = 64}}},
      {"cublas", {{.m = 72, .n = 136, .k = 80}, {.m = 131, .n = 67, .k = 45, .batch = {3}}}},
      {"packed",
       {{.m = 131, .n = 99, .k = 77, .a = {.step = 2}},
        {.m = 67, .n = 131, .k = 45, .batch = {2}, .b = {.step = 2}, .c = {.step = 2}}}}};
  return shapes.at(algorithm);
}

class AlgorithmTest : public DeviceTest {
 protected:
  /// The cases that a test makes of one shape.
  using Variants = std::function<std::vector<GemmCase>(Random&, const GemmCase&)>;

  static void expect_served_by(const std::string& algorithm, const Variants& variants) {
    const bool needs_hopper =
        algorithm == "direct" || algorithm == "warpgroup" || algorithm == "persistent";
    const Type type = algorithm == "persistent" ? Type::f64 : Type::f16;
    if (device() == Device::cuda && needs_hopper &&
        !can_serve(algorithm, {.type = type, .m = 80, .n = 80, .k = 80}))
      GTEST_SKIP() << "it needs sm_90a";
    Random random = random_for_this_test();
    for (const GemmCase& shape : shapes_for(algorithm))
      EXPECT_TRUE(all_served_by(algorithm, device(), variants(random, shape)));
  }

  /// The shape, with operands that lie either way and whatever else no feature should mind.
  static GemmCase varied(Random& random, GemmCase x) {
    for (Layout* layout : {&x.a, &x.b, &x.c}) layout->transposed = random.chance(0.5);
    x.alpha.value = random.pick({1.0, -2.0});
    x.beta = {random.pick({0.0, 1.0, 0.5}), random.chance(0.25)};
    x.values = random.pick({Values::exact, Values::exact, Values::real, Values::non_finite});
    x.edge = random.pick({Edge::guard_bands, Edge::ends_with_allocation});
    x.seed = random.bits() % 1'000'000;
    return x;
  }
};

}  // namespace cliffless::test
