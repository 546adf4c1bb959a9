// The timing method, on a make-believe GPU whose clock the tests control.
#include "measure/method.hpp"

#include <gtest/gtest.h>

#include <set>

#include "support/errors.hpp"

namespace cliffless::measuring {
namespace {

constexpr double launch = 2e-6;
constexpr std::size_t cache = 1000;

struct FakeGpu final : Probe {
  double clock = 0;
  double between_events = 0;
  int evictions = 0;
  Sample extras;

  [[nodiscard]] bool is_asynchronous() const override { return true; }
  [[nodiscard]] cliffless_device_info describe() const override { return {}; }
  [[nodiscard]] std::size_t cache_bytes() const override { return cache; }
  Memory allocate(std::size_t /*bytes*/) override { return {nullptr, nullptr}; }
  void fill(void* /*data*/, int /*byte*/, std::size_t /*bytes*/) override {}
  void evict_cache() override { ++evictions; }
  void launch_nothing() override { clock += launch; }
  void wait() override {}
  void finish() override {}
  void measure_own_ceilings(cliffless_ceilings& /*ceilings*/) override {}
  cliffless_transfers measure_transfers() override { return {}; }

  Sample time_on_device(const std::function<void()>& calls) override {
    clock = between_events;
    calls();
    return {clock, extras.host_time, extras.seconds_elsewhere};
  }

  Work taking(double seconds) {
    return {.run = [this, seconds](std::int64_t) { clock += seconds; },
            .check = [] {},
            .seconds = 1e-3};
  }
};

TEST(Method, GivesTheTimeOfOneCall) {
  FakeGpu gpu;
  Work work = gpu.taking(1e-4);
  work.bytes = 10 * cache;
  const cliffless_timing timing = time_work(gpu, work);
  EXPECT_NEAR(timing.seconds, 1e-4, 1e-12);
  EXPECT_GE(timing.samples, 5);
  EXPECT_EQ(timing.flags, 0U);
  EXPECT_EQ(gpu.evictions, 0);
}

TEST(Method, SaysWhenATimeIsMostlyLaunch) {
  FakeGpu gpu;
  EXPECT_EQ(time_work(gpu, gpu.taking(1.5 * launch)).flags, CLIFFLESS_TIMING_LAUNCH_BOUND);
}

TEST(Method, SaysWhenATimeIsNoisy) {
  FakeGpu gpu;
  Work work = gpu.taking(0);
  work.run = [&gpu, calls = 0](std::int64_t) mutable { gpu.clock += 1e-4 * (1 + ++calls % 3); };
  EXPECT_EQ(time_work(gpu, work).flags, CLIFFLESS_TIMING_NOISY);
}

TEST(Method, SaysWhenHostTimeIsIncluded) {
  FakeGpu gpu;
  gpu.extras.host_time = true;
  EXPECT_EQ(time_work(gpu, gpu.taking(1e-4)).flags, CLIFFLESS_TIMING_HOST_TIME);
}

TEST(Method, SaysWhenDataCameFromCache) {
  FakeGpu gpu;
  Work work = gpu.taking(1e-4);
  work.hot = true;
  work.bytes = cache / 2;
  EXPECT_EQ(time_work(gpu, work).flags, CLIFFLESS_TIMING_FROM_CACHE);
  work.bytes = 3 * cache;
  EXPECT_EQ(time_work(gpu, work).flags, 0U);
  EXPECT_EQ(gpu.evictions, 0);
}

TEST(Method, NeverUsesACopyTwiceBetweenEvictions) {
  FakeGpu gpu;
  Work work = gpu.taking(0);
  work.bytes = cache / 10;
  work.copies = 3;
  std::set<std::pair<int, std::int64_t>> used;
  work.run = [&](std::int64_t copy) {
    gpu.clock += 1e-4;
    EXPECT_TRUE(gpu.evictions == 0 || used.emplace(gpu.evictions, copy).second);
  };
  EXPECT_EQ(time_work(gpu, work).samples, gpu.evictions);
}

TEST(Method, RefusesWorkOnAnotherStream) {
  FakeGpu gpu;
  EXPECT_TRUE(test::is_refused("context's stream", [&] { time_work(gpu, gpu.taking(0)); }));
  gpu.between_events = 1000 * launch;
  EXPECT_TRUE(test::is_refused("context's stream", [&] { time_work(gpu, gpu.taking(0)); }));
  gpu.extras.seconds_elsewhere = 1e-2;
  EXPECT_TRUE(test::is_refused("context's stream", [&] { time_work(gpu, gpu.taking(launch)); }));
}

}  // namespace
}  // namespace cliffless::measuring
