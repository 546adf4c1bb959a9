// Random shapes, layouts and coefficients against the reference.
#include "support/random_case.hpp"

namespace cliffless::test {
namespace {

class RandomGemm : public DeviceTest {
 protected:
  static std::vector<GemmCase> cases(std::int64_t usual, Sizes sizes, Layouts layouts) {
    return draw_cases(device(), usual,
                      [=](Random& random) { return random_case(random, sizes, layouts); });
  }

  /// Cases of every kind, each changed by `adjust`.
  static std::vector<GemmCase> cases(std::int64_t usual, void (*adjust)(GemmCase&)) {
    std::vector<GemmCase> drawn = cases(usual, Sizes::any, Layouts::any);
    for (GemmCase& gemm_case : drawn) adjust(gemm_case);
    return drawn;
  }
};

TEST_P(RandomGemm, SmallDense) {
  EXPECT_TRUE(all_conform(device(), cases(100, Sizes::small, Layouts::dense)));
}

TEST_P(RandomGemm, SmallPaddedMisalignedOrBroadcast) {
  EXPECT_TRUE(all_conform(device(), cases(90, Sizes::small, Layouts::blas)));
}

TEST_P(RandomGemm, SmallPointerArrays) {
  EXPECT_TRUE(all_conform(device(), cases(60, Sizes::small, Layouts::pointers)));
}

TEST_P(RandomGemm, SmallWithAnyStrides) {
  EXPECT_TRUE(all_conform(device(), cases(90, Sizes::small, Layouts::wild)));
}

TEST_P(RandomGemm, LargeDense) {
  EXPECT_TRUE(all_conform(device(), cases(15, Sizes::large, Layouts::dense)));
}

TEST_P(RandomGemm, LargePaddedMisalignedOrBroadcast) {
  EXPECT_TRUE(all_conform(device(), cases(20, Sizes::large, Layouts::blas)));
}

TEST_P(RandomGemm, LargePointerArrays) {
  EXPECT_TRUE(all_conform(device(), cases(20, Sizes::large, Layouts::pointers)));
}

TEST_P(RandomGemm, LargeWithAnyStrides) {
  EXPECT_TRUE(all_conform(device(), cases(25, Sizes::large, Layouts::wild)));
}

TEST_P(RandomGemm, NanAndInfinityReachOnlyWhatDependsOnThem) {
  const auto poison = [](GemmCase& gemm_case) {
    gemm_case.values = Values::non_finite;
    gemm_case.alpha.value = -2;
    if (gemm_case.beta.value != 0) gemm_case.beta.value = 0.5;
  };
  EXPECT_TRUE(all_conform(device(), cases(40, poison)));
}

TEST_P(RandomGemm, OperandsEndWithTheirAllocations) {
  const auto trim = [](GemmCase& gemm_case) { gemm_case.edge = Edge::ends_with_allocation; };
  EXPECT_TRUE(all_conform(device(), cases(50, trim)));
}

TEST_P(RandomGemm, OperandsStartWithTheirAllocations) {
  const auto trim = [](GemmCase& gemm_case) { gemm_case.edge = Edge::starts_with_allocation; };
  EXPECT_TRUE(all_conform(device(), cases(20, trim)));
}

CLIFFLESS_TEST_ON(RandomGemm, Device::cpu, Device::cuda);

}  // namespace
}  // namespace cliffless::test
