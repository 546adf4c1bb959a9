#include <gtest/gtest.h>

#include "device/bank_conflicts.hpp"
#include "measure/statistics.hpp"
#include "support/divisor.hpp"

namespace cliffless {
namespace {

TEST(Divisor, IsExactUpToItsLimit) {
  for (int value = 1; value <= 5000; ++value) {
    const int limit = std::numeric_limits<int>::max() / value;
    const int last_multiple = limit / value * value;
    for (const int dividend : {0, value - 1, value, last_multiple - 1, last_multiple, limit}) {
      const auto [quotient, remainder] = Divisor(value).divide(dividend);
      ASSERT_EQ(quotient, dividend / value) << dividend << " / " << value;
      ASSERT_EQ(remainder, dividend % value);
    }
  }
}

int wavefronts_at(int pitch, int element_bytes) {
  std::array<int, plan::warp_size> addresses{};
  for (int lane = 0; lane < plan::warp_size; ++lane) addresses.at(lane) = lane * pitch;
  return plan::wavefronts(addresses, element_bytes);
}

TEST(BankConflicts, FollowThePitch) {
  EXPECT_EQ(wavefronts_at(0, 4), 1);
  EXPECT_EQ(wavefronts_at(2, 2), 1);
  EXPECT_EQ(wavefronts_at(12, 4), 1);
  EXPECT_EQ(wavefronts_at(16, 4), 4);
  EXPECT_EQ(wavefronts_at(128, 4), 32);
  EXPECT_EQ(wavefronts_at(8, 8), 2);
}

TEST(Statistics, IgnoreOutliers) {
  EXPECT_EQ(measuring::median({3, 1000, 1, 2, 4}), 3);
  EXPECT_EQ(measuring::median({1, 2}), 1.5);
  EXPECT_EQ(measuring::spread({9, 10, 11, 0, 1000}), 0.2);
  EXPECT_EQ(measuring::spread({0}), 0);
}

}  // namespace
}  // namespace cliffless
