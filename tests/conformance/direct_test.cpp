// The direct kernel, which serves most products that take only microseconds on Hopper.
#include "support/forced.hpp"
#include "support/random_case.hpp"

namespace cliffless::test {
namespace {

class Direct : public DeviceTest {
 protected:
  /// `adjust` gives a case with random layouts its sizes.
  static void check(std::int64_t usual, void (*adjust)(GemmCase&, Random&)) {
    if (!can_serve("direct", {.m = 40, .n = 40, .k = 40})) GTEST_SKIP() << "it needs sm_90";
    const auto draw = [&](Random& random) {
      GemmCase x = random_case(random, Sizes::small, Layouts::any);
      draw_edge_and_scalars(random, x);
      for (std::int64_t* side : {&x.m, &x.n, &x.k}) *side = std::max<std::int64_t>(*side, 1);
      adjust(x, random);
      return x;
    };
    EXPECT_TRUE(all_served_by("direct", device(), draw_cases(device(), usual, draw)));
  }
};

TEST_P(Direct, ShortBatches) {
  check(80, [](GemmCase& x, Random& random) { x.batch = {random.log_uniform(1, 200)}; });
}

TEST_P(Direct, ManyTilesOfOneProduct) {
  check(30, [](GemmCase& x, Random& random) {
    x.m = random.log_uniform(1, 400);
    x.n = random.log_uniform(1, 400);
    x.batch = {};
  });
}

TEST_P(Direct, SlicesOfALongK) {
  check(30, [](GemmCase& x, Random& random) {
    x.k = random.log_uniform(65, size_of(x.type) == 2 ? 700 : 4096);
    x.batch = {random.uniform(1, 3)};
  });
}

/// One block would not take so long a k, so a cluster shares it, or else splits do.
TEST_P(Direct, BlocksThatShareALongK) {
  check(40, [](GemmCase& x, Random& random) {
    x.m = random.log_uniform(1, 40);
    x.n = random.log_uniform(1, 40);
    x.k = random.uniform(4097, 8000);
    x.batch = {random.pick({1, 1, 1, 3})};
  });
}

CLIFFLESS_TEST_ON(Direct, Device::cuda);

}  // namespace
}  // namespace cliffless::test
