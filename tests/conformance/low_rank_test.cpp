// The low-rank kernel, whose warps each keep to the columns of c that are misaligned alike.
#include "support/forced.hpp"
#include "support/random_case.hpp"

namespace cliffless::test {
namespace {

class LowRank : public DeviceTest {
 protected:
  /// `adjust` gives a case with random layouts its m and n.
  static void check(std::int64_t usual, void (*adjust)(GemmCase&, Random&)) {
    std::vector<Type> types;
    for (const Type type : {Type::f16, Type::bf16, Type::f32, Type::f64}) {
      if (can_serve("low_rank", {.type = type, .m = 200, .n = 200, .k = 8})) types.push_back(type);
    }
    ASSERT_FALSE(types.empty());
    const auto draw = [&](Random& random) {
      GemmCase x = random_case(random, Sizes::small,
                               random.pick({Layouts::dense, Layouts::blas, Layouts::pointers}));
      x.bias = Bias::none;
      x.activation = Activation::none;
      x.has_wide_c = false;
      x.type = types.at(random.uniform(0, std::ssize(types) - 1));
      x.k = random.uniform(1, 32);
      x.batch = {};
      draw_edge_and_scalars(random, x);
      adjust(x, random);
      return x;
    };
    EXPECT_TRUE(all_served_by("low_rank", device(), draw_cases(device(), usual, draw)));
  }
};

TEST_P(LowRank, AnyAlignment) {
  check(60, [](GemmCase& x, Random& random) {
    for (std::int64_t* side : {&x.m, &x.n})
      *side = random.chance(0.3) ? 16 * random.uniform(4, 20) : random.log_uniform(64, 600);
    if (random.chance(0.3)) x.batch = {random.uniform(2, 5)};
  });
}

TEST_P(LowRank, WalksOfSeveralSteps) {
  check(4, [](GemmCase& x, Random& random) {
    x.m = random.uniform(1500, 2500);
    x.n = random.uniform(1500, 2500);
  });
}

CLIFFLESS_TEST_ON(LowRank, Device::cuda);

}  // namespace
}  // namespace cliffless::test
