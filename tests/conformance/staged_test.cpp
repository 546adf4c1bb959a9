// The staged kernel, which serves long batches of small products.
#include "support/forced.hpp"
#include "support/random_case.hpp"

namespace cliffless::test {
namespace {

using Staged = DeviceTest;

TEST_P(Staged, AnyLayouts) {
  const auto draw = [](Random& random) {
    GemmCase x = random_case(random, Sizes::small, Layouts::any);
    for (std::int64_t* side : {&x.m, &x.n, &x.k}) *side = std::clamp<std::int64_t>(*side, 1, 40);
    x.alpha.value = 2;
    return x;
  };
  EXPECT_TRUE(all_served_by("staged", device(), draw_cases(device(), 100, draw)));
}

CLIFFLESS_TEST_ON(Staged, Device::cuda);

}  // namespace
}  // namespace cliffless::test
