// Cases that users of other libraries reported, at their real sizes. Two more are in huge_test.cpp.
#include "support/gemm_trial.hpp"
#include "support/random_case.hpp"

namespace cliffless::test {
namespace {

using Reported = DeviceTest;

TEST_P(Reported, AMillionDotProductsOfLengthTwo) {
  EXPECT_TRUE(conforms(device(), {.m = 1, .n = 1, .k = 2, .batch = {1'048'576}}));
}

TEST_P(Reported, AMillionPointsTimesOneRotation) {
  for (const bool row_major : {false, true}) {
    const Layout layout = {.transposed = row_major};
    EXPECT_TRUE(conforms(device(),
                         {.m = 1'000'000, .n = 3, .k = 3, .a = layout, .b = layout, .c = layout}));
  }
}

TEST_P(Reported, OneLongDotProductAsABatch) {
  for (const Type type : all_types) {
    EXPECT_TRUE(conforms(device(), {.type = type, .m = 1, .n = 1, .k = 131'072, .batch = {1}}));
  }
}

TEST_P(Reported, TheLastOf65536HalfProducts) {
  EXPECT_TRUE(conforms(device(), {.type = Type::f16, .m = 8, .n = 8, .k = 64, .batch = {65'536}}));
}

TEST_P(Reported, AnEmptySumWritesZeros) {
  EXPECT_TRUE(conforms(device(), {.m = 1, .n = 43'200, .k = 0, .batch = {10}}));
}

TEST_P(Reported, PointersAlignedOnlyToFourBytes) {
  constexpr Layout pointers = {.indirect = true, .alignment = 4};
  std::vector<GemmCase> cases;
  for (const Type type : {Type::f32, Type::f16, Type::bf16}) {
    for (const std::int64_t n : {4, 16, 64, 128}) {
      cases.push_back({type, n, n, n, {100'000 / (n * n)}, pointers, pointers, pointers});
    }
  }
  EXPECT_TRUE(all_conform(device(), cases));
}

TEST_P(Reported, AStrideOfZero) {
  std::vector<GemmCase> cases;
  for (const unsigned axes : {row_axis, col_axis, batch_axes, row_axis | col_axis | batch_axes}) {
    for (const std::int64_t n : {5, 70}) {
      const GemmCase dense = {.m = n, .n = n + 1, .k = n + 2, .batch = {30'000 / (n * n)}};
      cases.emplace_back(dense).a.repeated = axes;
      cases.emplace_back(dense).b.repeated = axes;
    }
  }
  EXPECT_TRUE(all_conform(device(), cases));
}

TEST_P(Reported, BetaZeroWithNanInAMatrixOrAVector) {
  std::vector<GemmCase> cases;
  for (const Type type : all_types) {
    for (const bool on_device : {false, true}) {
      for (const std::int64_t m : {7, 300}) {
        cases.push_back({.type = type, .m = m, .n = 1, .k = m, .beta = {0, on_device}});
        cases.push_back({.type = type, .m = m, .n = m, .k = 9, .beta = {0, on_device}});
      }
    }
  }
  EXPECT_TRUE(all_conform(device(), cases));
}

CLIFFLESS_TEST_ON(Reported, Device::cpu, Device::cuda);

}  // namespace
}  // namespace cliffless::test
